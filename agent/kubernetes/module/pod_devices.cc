#include "agent/kubernetes/module/pod_devices.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/regex.h"
#include "core/base/text.h"
#include "core/model/pattern.h"
#include "core/model/wording/series_names.h"
#include "core/os/files.h"

namespace benchwatch::agent::kubernetes {
namespace {

enum class DeviceClass { kGpu, kNic, kOther };

bool MatchesAnyGlob(const std::vector<std::string>& patterns, const std::string& name) {
  return std::ranges::any_of(
      patterns, [&name](const std::string& pattern) { return MatchesGlob(pattern, name); });
}

// Sites name resources as they like, so an id that shows the class goes before the name.
DeviceClass ClassOf(const PodDevice& device, const NodeHardware& hardware) {
  static const Regex gpu_id("^(GPU-|MIG-|amdgpu_xcp_)");
  static const Regex nic_name(
      R"(rdma|infiniband|roce|sriov|hostdev|mlnx|mellanox|^dra\.net$|[/._-](ib|v?nic|hca|efa)\d*($|[/._-]))");
  static const Regex gpu_name(R"(gpu|cuda|(^|\.)(nvidia|amd)\.com($|/))");
  // Intel's GPUs are never measured, and a compute domain is only a channel between nodes.
  static const Regex other_name(R"(intel\.com($|/)|compute-domain\.nvidia\.com)");

  if (gpu_id.Find(device.id)) return DeviceClass::kGpu;
  if (IsPciAddress(device.id)) {
    if (!FindGpusNamed(device, hardware).empty()) return DeviceClass::kGpu;
    const auto code =
        ReadSystemFile(fmt::format("{}/bus/pci/devices/{}/class", hardware.sysfs, device.id));
    // Any other card, such as one that a virtual machine has, is not one that the agent measures.
    if (code) return code->starts_with("0x02") ? DeviceClass::kNic : DeviceClass::kOther;
  }
  const std::string name = Lower(device.resource);
  if (nic_name.Find(name) && !name.ends_with("/gpu")) return DeviceClass::kNic;
  return gpu_name.Find(name) && !other_name.Find(name) ? DeviceClass::kGpu : DeviceClass::kOther;
}

void KeepFirst(std::string& why, const std::string& another) {
  if (why.empty()) why = another;
}

void AllocateGpu(const std::string& pod, const PodDevice& device, const NodeHardware& hardware,
                 Allocations& allocations) {
  KeepFirst(allocations.network, fmt::format("pod {} has a GPU, and may use the network", pod));
  const std::vector<Device> gpus = FindGpusNamed(device, hardware);
  for (const Device& gpu : gpus) {
    allocations.gpus.try_emplace(gpu.id, fmt::format("pod {} has {}", pod, ShortDevice(gpu.id)));
  }
  if (!gpus.empty()) return;
  const std::string why = Printable(fmt::format("pod {} has \"{}\" of {}, which may be any GPU",
                                                pod, device.id, device.resource));
  for (const Device& gpu : hardware.devices) {
    if (gpu.is_gpu()) allocations.gpus.try_emplace(gpu.id, why);
  }
}

}  // namespace

Allocations FindAllocations(std::vector<Pod> pods, const KubernetesSettings& settings,
                            const NodeHardware& hardware) {
  // The kubelet's order varies, and each new reason would cause a heartbeat.
  std::ranges::sort(pods, {}, &Pod::name);
  Allocations allocations;
  for (const Pod& pod : pods) {
    if (MatchesAnyGlob(settings.ignored_pods, pod.name)) continue;
    const std::string name = Printable(pod.name);
    if (pod.has_own_cpus && !MatchesAnyGlob(settings.ignored_resources, "cpu")) {
      KeepFirst(allocations.cpus, fmt::format("pod {} has CPUs to itself", name));
    }
    for (const PodDevice& device : pod.devices) {
      if (MatchesAnyGlob(settings.ignored_resources, device.resource)) continue;
      const DeviceClass device_class = ClassOf(device, hardware);
      if (device_class == DeviceClass::kGpu) AllocateGpu(name, device, hardware, allocations);
      if (device_class == DeviceClass::kNic) {
        KeepFirst(allocations.network,
                  fmt::format("pod {} has {}", name, Printable(device.resource)));
      }
    }
  }
  return allocations;
}

}  // namespace benchwatch::agent::kubernetes
