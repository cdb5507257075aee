// Finding devices and reading their sensors, against stand-ins.

#include <atomic>
#include <filesystem>

#include "jobs/kinds.h"
#include "tests/stand_ins/simulated_backend.h"
#include "tests/support/helpers.h"
#include "tests/support/simulated_devices.h"
#include "worker/devices/backends.h"
#include "worker/job_runner.h"
#include "worker/telemetry/amdgpu.h"
#include "worker/telemetry/gpu_use.h"

namespace benchwatch::worker::devices_test {
namespace {

using testing::Pair;

SharedLibrary VendorLibrary(const std::string& release) {
  return SharedLibrary({StandIn("libvendor_" + release + ".so")});
}

TEST(Sensors, NvmlGivesWhatItHasUnderEitherNameAndLeavesOutTheRest) {
  for (const char* release : {"older", "newer"}) {
    const auto sensors = OpenNvml(VendorLibrary(release), "0000:c1:00.0", "");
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
  EXPECT_EQ(OpenNvml(VendorLibrary("newer"), "0000:c1:00.0", "")->LinkTo("0000:c1:00.0"), "nvlink");
  EXPECT_EQ(OpenRocmSmi(VendorLibrary("newer"), "0000:c1:00.0")->LinkTo("0000:03:00.0"),
            "xgmi, 1 hops");
}

TEST(GpuUseReader, AsksNvmlForNvidiaAndTheKernelForAmd) {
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
  const GpuUseReader reader(VendorLibrary("older"), sysfs.path());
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

TEST(GpuUseReader, GivesTheMemoryOfHiddenProcessesOnlyInAContainer) {
  const auto unlisted = [](bool is_in_container) {
    return GpuUseReader(VendorLibrary("older"), "", is_in_container)
        .Read({.backend = "cuda", .pci_address = "0000:c1:00.0"}, /*processes_only=*/true)
        .unlisted_bytes;
  };
  EXPECT_EQ(unlisted(true), 3L << 29);
  EXPECT_EQ(unlisted(false), std::nullopt);
}

TEST(Sensors, RocmSmiIsReadRightInBothOfItsLayouts) {
  for (const char* release : {"older", "newer"}) {
    const auto sensors = OpenRocmSmi(VendorLibrary(release), "0000:c1:00.0");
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
  EXPECT_EQ(OpenNvml(VendorLibrary("absent"), "0000:c1:00.0", ""), nullptr);
  EXPECT_EQ(OpenNvml(VendorLibrary("newer"), "0000:42:00.0", ""), nullptr);
  for (const auto open : {OpenRocmSmi, OpenAmdSmi}) {
    EXPECT_EQ(open(VendorLibrary("absent"), "0000:c1:00.0"), nullptr);
    EXPECT_EQ(open(VendorLibrary("newer"), "0000:42:00.0"), nullptr);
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
  jobs::DevicePool pool(
      std::make_unique<CpuQueue>(),
      {[](const std::string& /*name*/) { return std::make_unique<SimulatedBackend>(); },
       [&done](const Device& /*device*/) { return std::make_unique<Watcher>(done); }});
  const Device gpu = SimulatedDevices()[1];
  Measurement result;
  pool.RecordTelemetry({.lanes = {pool.LaneOn(gpu, {}, [&done] { ++done; })}}, {&gpu},
                       {&result, 1});
  EXPECT_THAT(result.telemetry, ElementsAre(Pair("under_load", 1)));
  EXPECT_EQ(result.environment.at("runtime"), "simulation 1.0");
}

TEST(DevicePool, PassesOnAWrongAnswerBeforeItReadsTheSensors) {
  jobs::DevicePool pool(std::make_unique<CpuQueue>(),
                        {.sensors = [](const Device& /*device*/) -> std::unique_ptr<Sensors> {
                          throw Error({"the driver has failed"});
                        }});
  std::vector<std::string> kept;
  pool.OnWrongAnswer([&kept](const Measurement& result) { kept.push_back(result.detail); });
  const Device cpu = SimulatedDevices()[0];
  std::vector<Measurement> results(2);
  results[1].outcome = Outcome::kWrong;
  results[1].detail = "a bad bit";
  EXPECT_THROW(pool.RecordTelemetry({}, {&cpu, &cpu}, results), Error);
  EXPECT_THAT(kept, ElementsAre("a bad bit"));
}

TEST(JobRunner, RefusesMoreMemoryThanIsFreeBeforeAnyWork) {
  JobRunner runner(jobs::BuiltInMeasureFunctions(), {});
  const std::vector<Device> devices = SimulatedDevices();
  const Job job = ReadJob(jobs::BuiltInKinds(), "big", "transfer",
                          TextMap{{"transfer", "host-to-host"}, {"size", "999T"}});
  EXPECT_THROW(runner.Run(job, {devices[0], devices}, {}, 0, {}), InputError);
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
  FindDevices(StandIn("."), sysfs.path(), [&](const Device& device) { devices.push_back(device); });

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
}  // namespace benchwatch::worker::devices_test
