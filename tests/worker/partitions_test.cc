// MIG instances, the MI300's partitions, and GPUs that HIP 5 must not see.

#include "worker/devices/gpu/partitions.h"

#include "core/base/error.h"
#include "core/job/gpu_visibility.h"
#include "core/os/environment.h"
#include "tests/stand_ins/simulated_backend.h"
#include "tests/worker/scripted_machine.h"
#include "worker/devices/backends.h"
#include "worker/devices/hip_architectures.h"
#include "worker/telemetry/gpu_use.h"

namespace benchwatch::worker::partitions_test {
namespace {

using jobs::GpuInfo;

template <typename Gpu>
std::vector<std::string> IdsOf(const std::vector<Gpu>& gpus) {
  std::vector<std::string> ids;
  ids.reserve(gpus.size());
  for (const Gpu& gpu : gpus) ids.push_back(gpu.id);
  return ids;
}

// Lists the GPUs that it is given, and opens only those.
class ListedBackend final : public SimulatedBackend {
 public:
  explicit ListedBackend(std::vector<GpuInfo> gpus) : gpus_(std::move(gpus)) {}
  std::vector<GpuInfo> Gpus() override { return gpus_; }
  std::unique_ptr<jobs::Queue> Open(const std::string& id, const std::vector<int>& mask) override {
    EXPECT_THAT(IdsOf(gpus_), testing::Contains(id));
    return SimulatedBackend::Open(id, mask);
  }

 private:
  std::vector<GpuInfo> gpus_;
};

class PartitionsTest : public ScriptedMachine {
 protected:
  PartitionsTest() {
    for (const char* name : {"CUDA_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES"})
      unsetenv(name);
  }

  // Starts a backend that lists `gpus`, and notes what `variable` was then.
  BackendStarter Starter(const char* variable, const std::vector<GpuInfo>& gpus) {
    return [this, variable, gpus] {
      shown_.push_back(EnvironmentVariable(variable).value_or("unset"));
      return std::make_unique<ListedBackend>(gpus);
    };
  }

  // A whole card, and one with two instances.
  std::unique_ptr<jobs::Backend> MigMachine(const GpuInfo& listed_by_cuda, std::size_t times = 1) {
    WriteFile(root_.File("cards"), std::string("0000:01:00.0 ") + kCard);
    NvmlSays({{"instances", "2"}});
    return WithMigInstances(ReadMigLayout(NvmlSession(nvml_)),
                            Starter("CUDA_VISIBLE_DEVICES", std::vector(times, listed_by_cuda)));
  }

  void AddKfdNode(int number, const std::string& properties) {
    Write("class/kfd/kfd/topology/nodes/" + std::to_string(number),
          {{"gpu_id", std::to_string(100 + number)}, {"properties", properties}});
  }

  const GpuInfo whole_{.id = "GPU-0000:01:00.0", .pci_address = "0000:01:00.0"};
  const GpuInfo on_mig_card_{.id = "GPU-as-cuda-calls-it", .pci_address = kCard};
  const std::string first_ = "MIG-0000:c1:00.0-0";
  const std::string second_ = "MIG-0000:c1:00.0-1";
  std::vector<std::string> shown_;
};

TEST_F(PartitionsTest, EachMigInstanceIsAGpuBesideTheWholeOnes) {
  const std::vector<GpuInfo> gpus = MigMachine(whole_)->Gpus();
  ASSERT_THAT(IdsOf(gpus), ElementsAre(whole_.id, first_, second_));
  EXPECT_EQ(gpus[2].model, "Simulated GPU MIG 1g.10gb");
  EXPECT_EQ(gpus[2].pci_address, kCard);
  EXPECT_EQ(gpus[2].memory_bytes, 10LL << 30);
  EXPECT_EQ(gpus[2].compute_units, 16);
  EXPECT_THAT(shown_, ElementsAre(whole_.id));
  EXPECT_FALSE(EnvironmentVariable("CUDA_VISIBLE_DEVICES"));
}

TEST_F(PartitionsTest, CudaIsShownOnlyTheInstanceThatIsOpenedAndASecondIsRefused) {
  const auto backend = MigMachine(on_mig_card_);
  EXPECT_NE(backend->Open(second_, {}), nullptr);
  EXPECT_THAT(shown_, ElementsAre(second_));
  EXPECT_THROW(backend->Open(first_, {}), InputError);
  EXPECT_THROW(backend->Open(whole_.id, {}), InputError);
}

TEST_F(PartitionsTest, AUsersListSelectsAnInstanceByItsIdOrByItsCard) {
  for (const auto& [list, expected] : {std::pair{second_, second_}, {"1", first_}}) {
    const ScopedVariable visible("CUDA_VISIBLE_DEVICES", list);
    EXPECT_THAT(IdsOf(MigMachine(on_mig_card_)->Gpus()), ElementsAre(expected));
  }
}

TEST_F(PartitionsTest, ANewerDriverShowsSeveralInstancesOfACardThatIsNamed) {
  const ScopedVariable visible("CUDA_VISIBLE_DEVICES", "1");
  EXPECT_THAT(IdsOf(MigMachine(on_mig_card_, 2)->Gpus()), ElementsAre(first_, second_));
}

TEST_F(PartitionsTest, AMigInstanceHasItsOwnUsers) {
  NvmlSays({{"processes", "41"}}, first_);
  const GpuUseReader reader(nvml_, sysfs_);
  const auto users = [&](const std::string& id) {
    return reader.Read({.id = id, .backend = "cuda", .pci_address = kCard}, false).processes;
  };
  EXPECT_THAT(users(first_), ElementsAre(41));
  EXPECT_THAT(users(second_), IsEmpty());
  nvml_.Try("nvmlShutdown");
}

TEST_F(PartitionsTest, TheProbeGivesSerialNumbersAndSaysWhenACardInMigModeHasNoInstance) {
  WriteFile(root_.File("cards"), kCard);
  NvmlSays({{"instances", "0"}, {"serial", "165"}});
  WriteCard({{"vendor", "0x10de"}, {"class", "0x030200"}});
  std::vector<Device> devices;
  FindDevices(
      root_.File("no backends"), sysfs_, [&](const Device& device) { devices.push_back(device); },
      nvml_);
  ASSERT_THAT(devices, SizeIs(2));
  EXPECT_EQ(devices[1].serial, "165");
  EXPECT_THAT(devices[1].problem, HasSubstr("MIG mode and has no instance"));
}

TEST_F(PartitionsTest, PartitionsOfAnMi300GetIdsOfTheirOwnAndTheAddressOfTheirCard) {
  WriteCard({{"current_compute_partition", "CPX\n"}});
  Write("bus/pci/devices/0000:03:00.0", {{"current_compute_partition", "SPX\n"}});
  const auto named = [this](std::vector<GpuInfo> gpus) {
    std::vector<GpuInfo*> each;
    each.reserve(gpus.size());
    for (GpuInfo& gpu : gpus) each.push_back(&gpu);
    NamePartitions(each, sysfs_);
    EXPECT_EQ(gpus.back().pci_address, kCard);
    return IdsOf(gpus);
  };
  const GpuInfo first{.id = "GPU-ab", .pci_address = kCard};
  EXPECT_THAT(named({{.id = "GPU-cd", .pci_address = "0000:03:00.0"},
                     first,
                     {.id = "GPU-ab", .pci_address = "0000:c1:00.5"}}),
              ElementsAre("GPU-cd", "GPU-ab-p0", "GPU-ab-p5"));
  EXPECT_THAT(named({first, first}), ElementsAre("GPU-ab-p0", "GPU-ab-p1"));
}

TEST_F(PartitionsTest, APartitionOfAnMi300HasItsOwnUsersWhereverTheDriverPutsItsNumber) {
  WriteCard({{"current_compute_partition", "CPX\n"},
             {"mem_info_vram_used", "9000"},
             {"gpu_busy_percent", "80"}});
  AddKfdNode(2, "location_id 49408\n");
  AddKfdNode(3, "location_id 49409\n");
  AddKfdNode(10, "location_id 536920320\n");
  Write("class/kfd/kfd/proc",
        {{"51/queues/0/gpuid", "103"}, {"51/vram_103", "700"}, {"52/queues/0/gpuid", "110"}});
  const GpuUseReader reader(SharedLibrary({"absent.so"}), sysfs_);
  const auto facts = [&reader](const char* id) {
    const GpuUse use = reader.Read({.id = id, .backend = "hip", .pci_address = kCard}, false);
    return std::tuple(use.known, use.processes, use.memory_bytes, use.utilisation_percent);
  };
  EXPECT_EQ(facts("GPU-ab-p0"), std::tuple(true, std::vector<int>(), 0L, 0));
  EXPECT_EQ(facts("GPU-ab-p1"), std::tuple(true, std::vector{51}, 700L, 0));
  EXPECT_EQ(facts("GPU-ab-p2"), std::tuple(true, std::vector{52}, 0L, 0));
  EXPECT_EQ(facts("pci-0000:c1:00.0"), std::tuple(true, std::vector{51, 52}, 9000L, 80));
  EXPECT_FALSE(std::get<0>(facts("GPU-ab-p7")));
}

TEST_F(PartitionsTest, Hip5IsShownOnlyTheGpusThatTheModuleHasCodeFor) {
  AddKfdNode(2, "location_id 768\ngfx_target_version 90402\nunique_id 18446744073709551614\n");
  AddKfdNode(10, "location_id 49408\ngfx_target_version 90010\n");
  const auto list = [this](const std::vector<std::string>& built) {
    return WithoutOtherArchitectures(built, KfdNodes(sysfs_),
                                     Starter("HIP_VISIBLE_DEVICES", {{.id = "GPU-mi210"}}))
        ->Gpus();
  };
  const std::vector<GpuInfo> gpus = list({"gfx90a"});
  ASSERT_THAT(IdsOf(gpus), ElementsAre("GPU-fffffffffffffffe", "GPU-mi210"));
  EXPECT_EQ(gpus[0].missing_architecture, "gfx942");
  EXPECT_THAT(shown_, ElementsAre("1"));

  EXPECT_THAT(list({"gfx906"}), SizeIs(2));
  EXPECT_THAT(shown_, SizeIs(1)) << "with no GPU left, the runtime is not started";

  const ScopedVariable reversed("ROCR_VISIBLE_DEVICES", "1,GPU-ffff");
  EXPECT_THAT(IdsOf(list({"gfx90a"})), ElementsAre("GPU-mi210", "GPU-fffffffffffffffe"));
  EXPECT_EQ(shown_.back(), "0");
}

TEST_F(PartitionsTest, ABackendThatTheSiteHasBuiltComesBeforeThePackagedOne) {
  const std::string folder = root_.File("lib/benchwatch");
  std::filesystem::create_directories(folder + "/site");
  WriteFile(folder + "/hip.so", "for another ROCm");
  Write("../share/benchwatch", {{"build-backend", ""}});
  WriteCard({{"vendor", "0x1002"}, {"class", "0x120000"}});
  Device last;
  FindDevices(folder, sysfs_, [&last](const Device& device) { last = device; });
  EXPECT_THAT(last.problem, HasSubstr("`" + root_.File("share/benchwatch/build-backend hip`")));

  std::filesystem::create_symlink(StandIn("simulated.so"), folder + "/site/hip.so");
  EXPECT_THAT(LoadBackend(folder, "hip")->Gpus(), SizeIs(4));
}

}  // namespace
}  // namespace benchwatch::worker::partitions_test
