#include "worker/devices/backends.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <map>
#include <set>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/job/gpu_visibility.h"
#include "core/os/environment.h"
#include "core/os/files.h"
#include "jobs/common/gpu_group.h"
#include "jobs/common/run/nccl.h"
#include "worker/devices/hip_architectures.h"
#include "worker/devices/system_facts.h"
#include "worker/telemetry/amdgpu.h"

namespace benchwatch::worker {
namespace {

constexpr const char* kNoInstances =
    "it is in MIG mode and has no instance; create some with `nvidia-smi mig -cgi PROFILE -C`, or "
    "turn MIG off";
constexpr std::string_view kModuleEnding = ".so";

// A module that a site has built is kept here, where an upgrade does not replace it.
constexpr std::string_view kSiteFolder = "/site";

std::set<std::string> ModuleNames(const std::string& folder) {
  std::set<std::string> names;
  for (const std::string& place : {folder, folder + std::string(kSiteFolder)}) {
    for (const std::string& file : ListFolder(place)) {
      // A bundle keeps the libraries that it brings in the same folder.
      if (file.ends_with(kModuleEnding) && !file.starts_with("lib"))
        names.insert(file.substr(0, file.size() - kModuleEnding.size()));
    }
  }
  return names;
}

// Without an `architecture`, the script asks this machine's GPUs for theirs.
std::string BuildRemedy(const std::string& folder, const std::string& backend,
                        const std::string& architecture = "") {
  const std::string installed =
      std::filesystem::path(folder + "/../../share/benchwatch/build-backend").lexically_normal();
  const std::string script = StampOf(installed) ? installed : "scripts/build-backend";
  return fmt::format("build one against this machine's {} with `{}`",
                     backend == "hip" ? "ROCm" : "CUDA",
                     Trim(fmt::format("{} {} {}", script, backend, architecture)));
}

bool UserChoseGpus(const std::string& backend) {
  const auto is_set = [](const char* name) { return std::getenv(name) != nullptr; };
  if (is_set("CUDA_VISIBLE_DEVICES")) return true;
  return backend == "hip" ? is_set("HIP_VISIBLE_DEVICES") || is_set("ROCR_VISIBLE_DEVICES")
                          : is_set("NVIDIA_VISIBLE_DEVICES");
}

// A list of GPUs ends at its first entry that is neither a number nor an id.
bool IsEmptyGpuList(std::string_view list) {
  return list.empty() || (std::isdigit(static_cast<unsigned char>(list.front())) == 0 &&
                          !list.starts_with("GPU-") && !list.starts_with("MIG-"));
}

bool UserHidAllGpus(bool amd) {
  const char* list = std::getenv(amd ? "ROCR_VISIBLE_DEVICES" : "CUDA_VISIBLE_DEVICES");
  if (list != nullptr && IsEmptyGpuList(list)) return true;
  const auto hip_list = EnvironmentVariable("HIP_VISIBLE_DEVICES");
  return amd && hip_list && IsEmptyGpuList(*hip_list);
}

void AddGpus(const std::vector<jobs::GpuInfo>& gpus, const std::string& backend,
             const std::string& folder, const std::string& sysfs, std::vector<Device>& devices) {
  std::map<std::string, int> indexes;
  auto next = static_cast<int>(std::ranges::count_if(devices, &Device::usable));
  for (const jobs::GpuInfo& gpu : gpus) {
    if (gpu.missing_architecture.empty()) indexes[gpu.id] = next++;
  }
  for (const jobs::GpuInfo& gpu : gpus) {
    Device device{.id = gpu.id,
                  .model = gpu.model,
                  .pci_address = gpu.pci_address,
                  .memory_bytes = gpu.memory_bytes,
                  .compute_units = gpu.compute_units,
                  .numa_nodes = NodeOfPciDevice(sysfs, gpu.pci_address),
                  .memory_kinds = gpu.memory_kinds};
    if (gpu.missing_architecture.empty()) {
      device.backend = backend;
      device.index = indexes.at(gpu.id);
    } else {
      device.problem = fmt::format("no backend has kernels for {}; {}", gpu.missing_architecture,
                                   BuildRemedy(folder, backend, gpu.missing_architecture));
    }
    for (const std::string& peer : gpu.peer_ids) {
      if (indexes.contains(peer)) device.peers.push_back(indexes.at(peer));
    }
    devices.push_back(std::move(device));
  }
}

std::string SerialOf(const Device& gpu, const std::string& sysfs, const SharedLibrary& nvml) {
  const auto sensors = IsAmd(gpu) ? OpenAmdgpu(gpu.pci_address, sysfs, OpenAmdLibrary)
                                  : OpenNvml(nvml, gpu.pci_address, sysfs, /*take_faults=*/false);
  return sensors ? sensors->Serial() : "";
}

// The library is large, so it is loaded only where there are GPUs for it to join.
void FindCommunicationLibrary(std::vector<Device>& gpus) {
  const std::vector<Device> group = jobs::LargestGpuGroup(gpus);
  if (group.size() < 2) return;
  const std::string library = jobs::InstalledNccl(group.front().backend);
  for (Device& gpu : gpus) {
    if (std::ranges::count(group, gpu.id, &Device::id) > 0) gpu.communication_library = library;
  }
}

}  // namespace

std::unique_ptr<jobs::Backend> LoadBackend(const std::string& folder, const std::string& name,
                                           const MigLayout& mig, const std::string& sysfs) {
  const std::string file = fmt::format("/{}{}", name, kModuleEnding);
  const std::string own_build = fmt::format("{}{}{}", folder, kSiteFolder, file);
  const SharedLibrary module({StampOf(own_build) ? own_build : folder + file});
  auto* const entry = module.Get<jobs::BackendEntry>(jobs::kBackendEntry);
  const BackendStarter start = [module, entry] {
    return std::unique_ptr<jobs::Backend>(
        entry([module](const char* symbol) { return module.Address(symbol); }));
  };
  if (auto* const built = module.Find<const char*()>("BenchwatchOnlyArchitectures"))
    return WithoutOtherArchitectures(Split(built(), ","), KfdNodes(sysfs), start);
  return name == "hip" ? start() : WithMigInstances(mig, start);
}

void FindDevices(const std::string& folder, const std::string& sysfs,
                 const std::function<void(const Device&)>& report, const SharedLibrary& nvml) {
  report({.id = std::string(kCpuDevice),
          .backend = "cpu",
          .model = CpuModel(),
          .memory_bytes = static_cast<std::int64_t>(TotalHostBytes().value_or(0)),
          .numa_nodes = NumaNodes(sysfs)});

  const NvmlSession session(nvml);
  const MigLayout mig = ReadMigLayout(session);
  std::vector<Device> gpus;
  std::map<std::string, std::string> problems;  // For the GPUs that a backend does not list.
  for (const std::string& name : ModuleNames(folder)) {
    try {
      AddGpus(LoadBackend(folder, name, mig, sysfs)->Gpus(), name, folder, sysfs, gpus);
      problems[name] = "its driver does not list it; look at the kernel's log";
    } catch (const Error& error) {
      problems[name] = fmt::format("its backend does not load ({}); {}", error.problem().cause,
                                   BuildRemedy(folder, name));
    } catch (const std::exception& error) {
      problems[name] = error.what();
    }
  }

  for (const auto& [address, vendor] : PciGpus(sysfs)) {
    const std::string backend = vendor == "NVIDIA" ? "cuda" : "hip";
    if (UserChoseGpus(backend) || std::ranges::count(gpus, address, &Device::pci_address) > 0)
      continue;
    problems.try_emplace(backend, "there is no backend for it; " + BuildRemedy(folder, backend));
    const bool lacks_instances =
        std::ranges::count(mig.mig_cards, address) > 0 &&
        std::ranges::count(mig.instances, address, &jobs::GpuInfo::pci_address) == 0;
    gpus.push_back(
        DeviceOf({address, vendor}, lacks_instances ? kNoInstances : problems.at(backend)));
  }
  FindCommunicationLibrary(gpus);
  for (Device& gpu : gpus) {
    gpu.serial = SerialOf(gpu, sysfs, nvml);
    report(gpu);
  }
}

std::vector<Device> FindVisibleGpus(const std::string& folder, const std::string& sysfs) {
  std::vector<Device> listed;
  FindDevices(folder, sysfs, [&listed](const Device& device) {
    if (device.id.starts_with("GPU-") || device.id.starts_with("MIG-")) listed.push_back(device);
  });
  std::vector<Device> visible = listed;
  for (const PciGpu& gpu : PciGpus(sysfs)) {
    const bool amd = gpu.vendor == "AMD";
    if (std::ranges::count(listed, amd, IsAmd) == 0 && !UserHidAllGpus(amd))
      visible.push_back(DeviceOf(gpu, "no backend lists it"));
  }
  return visible;
}

}  // namespace benchwatch::worker
