// Finding devices, timing them, and their vendors' libraries, against stand-ins.

#include <atomic>
#include <filesystem>

#include "tests/stand_ins/simulated_backend.h"
#include "tests/support/helpers.h"
#include "tests/support/simulated_devices.h"
#include "worker/devices/backends.h"
#include "worker/jobs/bench.h"
#include "worker/telemetry/gpu_use.h"

namespace benchwatch::worker {
namespace {

using testing::Each;
using testing::Pair;

SharedLibrary StandIn(const std::string& release) {
  return SharedLibrary({STAND_IN_FOLDER "/libvendor_" + release + ".so"});
}

TEST(Sensors, NvmlGivesWhatItHasUnderEitherNameAndLeavesOutTheRest) {
  for (const char* release : {"older", "newer"}) {
    const auto sensors = OpenNvml(StandIn(release), "0000:c1:00.0");
    EXPECT_EQ(sensors->Environment(),
              (TextMap{{"driver", "580.1"}, {"power_limit_w", "700"}, {"vbios", "96.00"}}));
    EXPECT_EQ(sensors->Read(), (NumberMap{{"clock_mhz", 1980},
                                          {"memory_clock_mhz", 2619},
                                          {"pcie_generation", 5},
                                          {"pcie_width", 8},
                                          {"power_w", 412},
                                          {"temperature_c", 61},
                                          {"throttle_reasons", 4}}));
    EXPECT_THAT(sensors->TakeFaults(), ElementsAre(Pair("last_xid", 79), Pair("xid_events", 2)));
    EXPECT_THAT(sensors->TakeFaults(), ElementsAre(Pair("xid_events", 0)));
  }
}

TEST(Sensors, SayWhatKindOfLinkLeadsToAPeer) {
  EXPECT_EQ(OpenNvml(StandIn("newer"), "0000:c1:00.0")->LinkTo("0000:c1:00.0"), "nvlink");
  EXPECT_EQ(OpenRocmSmi(StandIn("newer"), "0000:c1:00.0")->LinkTo("0000:03:00.0"), "xgmi, 1 hops");
}

TEST(UseReader, AsksNvmlForNvidiaAndTheKernelForAmd) {
  const TemporaryFolder sysfs;
  for (const auto& [file, text] :
       TextMap{{"bus/pci/devices/0000:c1:00.0/mem_info_vram_used", "77"},
               {"bus/pci/devices/0000:c1:00.0/gpu_busy_percent", "9"},
               {"class/kfd/kfd/topology/nodes/2/properties", "location_id 49408\ndomain 0"},
               {"class/kfd/kfd/topology/nodes/2/gpu_id", "1234"},
               {"class/kfd/kfd/proc/50/queues/0/gpuid", "1234"},
               {"class/kfd/kfd/proc/51/queues/0/gpuid", "5678"}}) {
    std::filesystem::create_directories(std::filesystem::path(sysfs.File(file)).parent_path());
    WriteFile(sysfs.File(file), text);
  }
  const UseReader reader(StandIn("older"), sysfs.path());
  const auto facts = [&reader](const char* backend, const char* address) {
    const GpuUse use = reader.Read({.backend = backend, .pci_address = address}, false);
    return std::tuple(use.known, use.processes, use.memory_bytes, use.utilisation_percent,
                      use.exclusive);
  };
  EXPECT_EQ(facts("cuda", "0000:c1:00.0"),
            std::tuple(true, std::vector{4711, 4712}, 3L << 30, 40, true));
  EXPECT_EQ(facts("hip", "0000:c1:00.0"), std::tuple(true, std::vector{50}, 77L, 9, false));
  EXPECT_FALSE(std::get<0>(facts("cuda", "0000:02:00.0")));
}

TEST(Sensors, RocmSmiIsReadRightInBothOfItsLayouts) {
  for (const char* release : {"older", "newer"}) {
    const auto sensors = OpenRocmSmi(StandIn(release), "0000:c1:00.0");
    EXPECT_EQ(sensors->Environment(), (TextMap{{"driver", "6.8.5"}, {"vbios", "113-B"}}));
    EXPECT_EQ(sensors->Read(), (NumberMap{{"clock_mhz", 1700},
                                          {"ecc_corrected", 7},
                                          {"ecc_uncorrected", 0},
                                          {"pcie_generation", 4},
                                          {"pcie_width", 16},
                                          {"power_w", 310},
                                          {"temperature_c", 58}}));
  }
}

TEST(Sensors, AnAbsentLibraryOrAnUnknownCardGivesNone) {
  for (const auto open : {OpenNvml, OpenRocmSmi}) {
    EXPECT_EQ(open(StandIn("absent"), "0000:c1:00.0"), nullptr);
    EXPECT_EQ(open(StandIn("newer"), "0000:42:00.0"), nullptr);
  }
}

TEST(Sensors, AreReadWhileTheWorkRuns) {
  // Its reading cannot end until more work has been done.
  struct Watcher final : Sensors {
    explicit Watcher(const std::atomic<int>& counter) : done(counter) {}
    TextMap Environment() override { return {{"driver", "1"}}; }
    NumberMap Read() override {
      const int before = done;
      return {{"under_load", Eventually([&] { return done > before + 1; })}};
    }
    const std::atomic<int>& done;
  };
  std::atomic<int> done = 0;
  Bench bench({[](const std::string& /*name*/) { return std::make_unique<SimulatedBackend>(); },
               [&done](const Device& /*device*/) { return std::make_unique<Watcher>(done); }});
  const Device gpu = SimulatedDevices()[1];
  Measurement result;
  bench.Observe({.lanes = {bench.LaneOn(gpu, {}, [&done] { ++done; })}}, {&gpu}, {&result, 1});
  EXPECT_THAT(result.telemetry, ElementsAre(Pair("under_load", 1)));
  EXPECT_EQ(result.environment.at("runtime"), "simulation 1.0");
}

TEST(Rocblas, IsCalledWithItsOwnConstants) {
  CpuQueue queue;
  const auto blas = MakeRocblas(StandIn("newer"), queue);
  const std::vector<float> a{1, 2, 3, 4};
  const std::vector<float> b{5, 6};
  std::vector<float> c{1, 1};
  blas->Gemm({ElementType::kF32, /*transpose_a=*/true, false, 2, 1, 2, /*alpha=*/2, a.data(), 2,
              b.data(), 2, /*beta=*/10, c.data(), 2});
  EXPECT_THAT(c, ElementsAre(44, 88));
  EXPECT_EQ(blas->Version(), "rocBLAS 4.2.0");
}

// A device that the host takes `delay` to give an iteration to.
struct SlowToLaunch final : CpuQueue {
  void CloseGate(Duration duration) override { gate = duration; }
  bool GateIsOpen() override { return gate < delay; }
  double MicrosBetweenMarks() override { return GateIsOpen() ? 1e6 : 8; }
  Duration gate{};
  Duration delay{};
};

TEST(Sampler, TheGateGrowsUntilItCoversTheLaunchAndNoEarlierTimeCounts) {
  SlowToLaunch queue;
  std::vector<double> samples;
  const Trial trial{
      {{.work = [](int /*thread*/) {}, .queue = &queue, .gated = true}},
      [] {},
      [] { return std::nullopt; },
      [&samples](const std::vector<double>& micros) { samples.push_back(micros[0]); }};
  queue.delay = 3ms;
  EXPECT_EQ(TakeSamples(trial, {.sub_iterations = 2}).outcome, Outcome::kOk);
  EXPECT_THAT(samples, AllOf(SizeIs(30), Each(4)));

  samples.clear();
  EXPECT_EQ(TakeSamples(trial, {.duration = 0s}).outcome, Outcome::kOk);
  EXPECT_THAT(samples, SizeIs(1));
  queue.delay = 1h;
  EXPECT_EQ(TakeSamples(trial, {}).outcome, Outcome::kDisturbed);
}

TEST(Arithmetic, SixteenBitTypesRoundToNearestEven) {
  EXPECT_EQ(Narrow<F16>(1.0F), F16{0x3C00});
  EXPECT_EQ(Narrow<F16>(-65504.0F), F16{0xFBFF});
  EXPECT_EQ(Narrow<F16>(2049.0F), Narrow<F16>(2048.0F));
  EXPECT_EQ(Widen(Narrow<F16>(2051.0F)), 2052);
  EXPECT_EQ(Widen(Narrow<F16>(65520.0F)), INFINITY);
  EXPECT_EQ(Widen(Narrow<Bf16>(257.0F)), 256);
  for (std::uint16_t bits = 0; bits < 0x7C00; ++bits)
    ASSERT_EQ(Narrow<F16>(Widen(F16{bits})), F16{bits});
}

TEST(TransferData, IsSplitAndFilledAsTransferBenchDoes) {
  const TransferWork work{.floats = 650, .block_floats = 64, .sub_executors = 4};
  std::vector<std::size_t> ends(4);
  for (std::size_t part = 0; part < 4; ++part) ends[part] = SliceOf(work, part).end;
  EXPECT_THAT(ends, ElementsAre(128, 320, 512, 650));

  const auto fill = [](const char* key, const char* value) {
    return std::get<TransferSpec>(
               ReadJob("", "transfer", TextMap{{"transfer", "p2p"}, {key, value}}).work)
        .settings.fill;
  };
  EXPECT_EQ(SourceWord(fill("fill_pattern", "0A0B0C0D"), 0, 5), 0x0A0B0C0DU);
  EXPECT_EQ(SourceWord(fill("fill_compress", "0,0,100"), 0, 5), SourceWord({}, 0, 5) & 0xFFFFU);
}

TEST(Bench, RefusesMoreMemoryThanIsFreeBeforeAnyWork) {
  Bench bench({});
  const std::vector<Device> devices = SimulatedDevices();
  const Job job =
      ReadJob("big", "transfer", TextMap{{"transfer", "host-to-host"}, {"size", "999T"}});
  EXPECT_THROW(bench.Run(job, {devices[0], devices}, 0, {}), InputError);
}

TEST(FindDevices, NumbersGpusAndReportsThoseThatNoBackendRuns) {
  const TemporaryFolder sysfs;
  const auto add = [&sysfs](const std::string& address, const char* vendor, const char* kind) {
    const std::string folder = sysfs.File("bus/pci/devices/" + address);
    std::filesystem::create_directories(folder);
    WriteFile(folder + "/vendor", vendor);
    WriteFile(folder + "/class", kind);
  };
  add("0000:01:00.0", "0x10de\n", "0x030200\n");  // The simulation runs this one.
  add("0000:01:00.1", "0x10de\n", "0x040300\n");  // Its sound device.
  add("0000:c1:00.0", "0x1002\n", "0x120000\n");
  for (const char* name : {"CUDA_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES"})
    unsetenv(name);
  std::vector<Device> devices;
  FindDevices(STAND_IN_FOLDER, sysfs.path(),
              [&](const Device& device) { devices.push_back(device); });

  ASSERT_THAT(devices, SizeIs(6));
  for (int i = 1; i <= 4; ++i) EXPECT_EQ(devices[i], SimulatedDevices()[i]);
  EXPECT_THAT(devices[5].problem, HasSubstr("scripts/build-backend hip"));
}

TEST(FindVisibleGpus, WithoutABackendAProgramIsTakenToSeeAGpuUnlessAllAreHidden) {
  const TemporaryFolder sysfs;
  const std::string card = sysfs.File("bus/pci/devices/0000:01:00.0");
  std::filesystem::create_directories(card);
  WriteFile(card + "/vendor", "0x10de\n");
  WriteFile(card + "/class", "0x030200\n");
  for (const auto& [list, count] : {std::pair{"0", 1}, {"GPU-5c1f", 1}, {"", 0}, {"-1", 0}}) {
    setenv("CUDA_VISIBLE_DEVICES", list, 1);
    EXPECT_THAT(FindVisibleGpus(sysfs.File("no backends"), sysfs.path()), SizeIs(count)) << list;
  }
  unsetenv("CUDA_VISIBLE_DEVICES");
}

}  // namespace
}  // namespace benchwatch::worker
