#include "agent/kubernetes/module/pod_devices.h"

#include <fmt/core.h>

#include <filesystem>

#include "agent/kubernetes/module/kubelet.h"
#include "core/base/text.h"
#include "tests/support/helpers.h"

namespace benchwatch::agent::kubernetes::pod_devices_test {
namespace {

constexpr const char* kAllGpus = "GPU-a GPU-b GPU-c-p0 GPU-c-p1 MIG-x MIG-y";

// Two NVIDIA cards that CUDA lists in the other order, one with MIG instances, and a split MI300.
class PodDevicesTest : public testing::Test {
 protected:
  PodDevicesTest() {
    Put("proc/driver/nvidia/gpus/0000:1a:00.0/information", "Model: H100\nDevice Minor: \t 1\n");
    Put("proc/driver/nvidia/gpus/0000:2b:00.0/information", "Model: H100\nDevice Minor: \t 0\n");
    Put("proc/driver/nvidia/gpus/0000:3c:00.0/information", "Model: H100\nDevice Minor: \t 2\n");
    Put("sys/bus/pci/devices/0000:0c:00.0/current_compute_partition", "DPX");
    for (const int partition : {0, 1}) {
      const std::string node = fmt::format("sys/class/kfd/kfd/topology/nodes/{}", partition + 2);
      Put(node + "/gpu_id", std::to_string(500 + partition));
      Put(node + "/properties", fmt::format("location_id {}\ndrm_render_minor {}\n",
                                            0x0c00 + partition, 128 + partition));
    }
    Put("sys/devices/platform/amdgpu_xcp_0/drm/renderD129/dev", "");
    Put("sys/bus/pci/devices/0000:5e:00.2/class", "0x020700");
    Put("sys/bus/pci/devices/0000:6f:00.0/class", "0x030200");
  }

  void Put(const std::string& path, const std::string& content) const {
    std::filesystem::create_directories(std::filesystem::path(root_.File(path)).parent_path());
    WriteFile(root_.File(path), content);
  }

  [[nodiscard]] Allocations Find(const std::vector<Pod>& pods) const {
    return FindAllocations(pods, settings_, {devices_, root_.File("sys"), root_.File("proc")});
  }
  [[nodiscard]] Allocations Given(const std::string& resource, const std::string& id) const {
    return Find({Pod{"ml/train", {PodDevice{resource, id}}}});
  }
  [[nodiscard]] std::string Busy(const std::string& resource, const std::string& id) const {
    std::vector<std::string> ids;
    for (const auto& [gpu, why] : Given(resource, id).gpus) ids.push_back(gpu);
    return Join(ids, " ");
  }

  TemporaryFolder root_;
  KubernetesSettings settings_;
  std::vector<Device> devices_{{"cpu", "cpu"},
                               {"GPU-b", "cuda", 0, "", "0000:2b:00.0"},
                               {"GPU-a", "cuda", 1, "", "0000:1a:00.0"},
                               {"MIG-x", "cuda", 2, "", "0000:3c:00.0"},
                               {"MIG-y", "cuda", 3, "", "0000:3c:00.0"},
                               {"GPU-c-p0", "hip", 4, "", "0000:0c:00.0"},
                               {"GPU-c-p1", "hip", 5, "", "0000:0c:00.0"}};
};

TEST_F(PodDevicesTest, AnIdNamesItsGpuWhateverTheResourceIsCalled) {
  EXPECT_EQ(Given("nvidia.com/gpu", "GPU-a").gpus.at("GPU-a"), "pod ml/train has GPU-a");
  EXPECT_EQ(Busy("nvidia.com/gpu", "GPU-a"), "GPU-a");
  EXPECT_EQ(Busy("nvidia.com/gpu.shared", "GPU-b::3"), "GPU-b");
  EXPECT_EQ(Busy("nvidia.com/mig-1g.10gb", "MIG-y"), "MIG-y");
  EXPECT_EQ(Busy("example.org/fast", "MIG-x::0"), "MIG-x");
  EXPECT_EQ(Busy("example.org/fast", "0000:2B:00.0"), "GPU-b");
}

TEST_F(PodDevicesTest, AnIndexIsNvmlsAndADeviceFileGoesByItsMinor) {
  EXPECT_EQ(Busy("nvidia.com/gpu", "0"), "GPU-a");
  EXPECT_EQ(Busy("nvidia.com/gpu.shared", "1::7"), "GPU-b");
  EXPECT_EQ(Busy("nvidia.com/mig-1g.10gb", "2:1"), "MIG-x MIG-y");
  EXPECT_EQ(Busy("nvidia.com/gpu", "nvidia0"), "GPU-b");
  EXPECT_EQ(Busy("nvidia.com/gpu", "nvidia1/vgpu3"), "GPU-a");
}

TEST_F(PodDevicesTest, ACardThatTheAgentCannotSeeKeepsItsIndex) {
  std::erase_if(devices_, [](const Device& device) { return device.id == "GPU-a"; });
  EXPECT_EQ(Busy("nvidia.com/gpu", "1"), "GPU-b");
  EXPECT_EQ(Busy("nvidia.com/gpu", "2"), "MIG-x MIG-y");
}

TEST_F(PodDevicesTest, AmdsPluginNamesCardsAndPartitions) {
  EXPECT_EQ(Busy("amd.com/gpu", "0000:0c:00.0"), "GPU-c-p0 GPU-c-p1");
  EXPECT_EQ(Busy("amd.com/dpx_nps1", "amdgpu_xcp_0"), "GPU-c-p1");
}

TEST_F(PodDevicesTest, AClaimNamesItsGpuAsItsDriverDoes) {
  EXPECT_EQ(Busy("gpu.amd.com", "gpu-1-128"), "GPU-c-p0");
  EXPECT_EQ(Busy("gpu.nvidia.com", "gpu-2-mig-1g10gb-19-0"), "MIG-x MIG-y");
  EXPECT_EQ(Busy("gpu.nvidia.com", "gpu-0"), "GPU-a GPU-b");  // Its index and its minor differ.
}

TEST_F(PodDevicesTest, AGpuThatCannotBeFoundTakesThemAll) {
  EXPECT_EQ(Given("nvidia.com/a100", "left").gpus.at("GPU-b"),
            "pod ml/train has \"left\" of nvidia.com/a100, which may be any GPU");
  for (const auto& [resource, id] :
       std::vector<PodDevice>{{"nvidia.com/gpu", "3"},
                              {"nvidia.com/gpu", "99999999999999999999"},
                              {"nvidia.com/gpu", ""},
                              {"nvidia.com/gpu", "GPU-a-3"},
                              {"nvidia.com/gpu", "nvidia7"},
                              {"example.org/fast", "MIG-new"},
                              {"example.org/vgpu", "0"},
                              {"amd.com/gpu", "0000:77:00.0"},
                              {"amd.com/cpx_nps4", "amdgpu_xcp_9"},
                              {"gpu.nvidia.com", "gpu-9"},
                              {"k8s.gpu.nvidia.com/claim", "1f2e"}}) {
    EXPECT_EQ(Busy(resource, id), kAllGpus) << resource << " " << id;
  }
}

TEST_F(PodDevicesTest, ANicStopsOnlyNetworkJobs) {
  for (const auto& [resource, id] : std::vector<PodDevice>{{"rdma/hca_shared_devices_a", "0"},
                                                           {"nvidia.com/rdma_shared", "1"},
                                                           {"nvidia.com/ib0", "0"},
                                                           {"nvidia.com/rail1", "0000:5e:00.2"},
                                                           {"vpc.amazonaws.com/efa", "uverbs0"},
                                                           {"dra.net", "gpu0rdma0"}}) {
    const Allocations found = Given(resource, id);
    EXPECT_EQ(found.WhyTaken(devices_, true, false), "") << resource;
    EXPECT_EQ(found.WhyTaken({}, false, true), "pod ml/train has " + resource);
  }
}

TEST_F(PodDevicesTest, OtherDevicesStopNothing) {
  for (const auto& [resource, id] :
       std::vector<PodDevice>{{"devices.kubevirt.io/kvm", "0"},
                              {"gpu.intel.com/i915", "card0-0"},
                              {"nvidia.com/GH100_H100", "0000:6f:00.0"},
                              {"compute-domain.nvidia.com", "channel-0"}}) {
    EXPECT_EQ(Given(resource, id).WhyTaken(devices_, true, true), "") << resource;
  }
}

TEST_F(PodDevicesTest, APodWithAGpuStopsCollectivesAndNetworkJobsButNotCpuJobs) {
  const Allocations found = Given("nvidia.com/gpu", "MIG-y");
  EXPECT_EQ(found.WhyTaken(devices_, false, false), "pod ml/train has MIG-y");
  EXPECT_THAT(found.WhyTaken({}, true, true), HasSubstr("may use the network"));
  EXPECT_EQ(found.WhyTaken({}, true, false), "");
}

TEST_F(PodDevicesTest, ExclusiveCpusStopOnlyJobsThatClaimTheCpus) {
  const std::vector<Pod> pods{{.name = "ml/solver", .has_own_cpus = true}};
  EXPECT_EQ(Find(pods).WhyTaken({}, true, false), "pod ml/solver has CPUs to itself");
  EXPECT_EQ(Find(pods).WhyTaken(devices_, false, false), "");
  settings_.ignored_resources = {"cpu"};
  EXPECT_EQ(Find(pods).cpus, "");
}

TEST_F(PodDevicesTest, IgnoredPodsAndResourcesDoNotCount) {
  settings_.ignored_resources = {"nvidia.com/vault*"};
  EXPECT_EQ(Busy("nvidia.com/vault-key", "x"), "");
  settings_.ignored_pods = {"ml/*"};
  EXPECT_EQ(Busy("nvidia.com/gpu", "GPU-a"), "");
}

TEST_F(PodDevicesTest, ACancelledCallToTheKubeletFreesNoGpu) {
  settings_.pod_resources = root_.File("kubelet.sock");
  std::stop_source stop;
  stop.request_stop();
  const Allocations found = ConnectToKubelet(settings_)->Read(devices_, stop.get_token());
  EXPECT_EQ(found.WhyTaken(devices_, false, false), "the call to the kubelet was cancelled");
}

}  // namespace
}  // namespace benchwatch::agent::kubernetes::pod_devices_test
