#include "worker/telemetry/gpu_use.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <limits>

#include "core/base/text.h"
#include "core/job/gpu_visibility.h"
#include "core/os/files.h"
#include "worker/telemetry/pcie.h"

namespace benchwatch::worker {
namespace {

constexpr unsigned kMostProcesses = 1024;
constexpr int kDefaultComputeMode = 0;

struct NvmlProcess {
  unsigned pid;
  unsigned long long memory;
  unsigned gpu_instance;
  unsigned compute_instance;
};

struct NvmlUtilisation {
  unsigned gpu;
  unsigned memory;
};

// Unlike the first version, this one does not count the driver's own memory as used.
struct NvmlMemory {
  unsigned version = sizeof(NvmlMemory) | (2U << 24U);
  unsigned long long total = 0;
  unsigned long long reserved = 0;
  unsigned long long free = 0;
  unsigned long long used = 0;
};

// The total is read before and after the list. If it has changed, a process is allocating or
// freeing, and its own figure may be from either side of that.
std::optional<std::int64_t> UnlistedBytes(std::int64_t used_before,
                                          const std::vector<NvmlProcess>& processes,
                                          std::int64_t used_after) {
  constexpr std::int64_t kMostChange = 64 << 20;
  if (std::abs(used_after - used_before) > kMostChange) return std::nullopt;
  std::int64_t unlisted = used_after;
  for (const NvmlProcess& process : processes) {
    // The driver gives the highest number if it cannot tell.
    if (process.memory == 0 || process.memory == std::numeric_limits<unsigned long long>::max())
      return std::nullopt;
    unlisted -= static_cast<std::int64_t>(process.memory);
  }
  return std::max<std::int64_t>(unlisted, 0);
}

std::optional<std::int64_t> ReadNumber(const std::string& file) {
  return ParseInteger(ReadSystemFile(file).value_or(""));
}

}  // namespace

bool IsInContainer() {
  std::error_code unknown;
  // The kernel gives the host's namespace this fixed number.
  return std::filesystem::read_symlink("/proc/self/ns/pid", unknown) != "pid:[4026531836]" &&
         !unknown;
}

GpuUseReader::GpuUseReader(SharedLibrary nvml, std::string sysfs, bool is_in_container)
    : nvml_(std::move(nvml)),
      has_nvml_(nvml_.Try("nvmlInit_v2")),
      sysfs_(std::move(sysfs)),
      kfd_nodes_(KfdNodes(sysfs_)),
      is_in_container_(is_in_container) {}

GpuUse GpuUseReader::Read(const Device& gpu, bool processes_only) const {
  return IsAmd(gpu) ? ReadAmd(gpu) : ReadNvidia(gpu, processes_only);
}

std::optional<std::int64_t> GpuUseReader::ReadUsedBytes(void* handle) const {
  NvmlMemory memory;
  if (!nvml_.Try("nvmlDeviceGetMemoryInfo_v2", handle, &memory)) return std::nullopt;
  return static_cast<std::int64_t>(memory.used);
}

GpuUse GpuUseReader::ReadNvidia(const Device& gpu, bool processes_only) const {
  GpuUse use{gpu.id};
  void* handle = nullptr;
  // A MIG instance has its own processes and memory, and no utilisation.
  const bool is_instance = gpu.id.starts_with("MIG-");
  if (!has_nvml_ ||
      !nvml_.Try(is_instance ? "nvmlDeviceGetHandleByUUID" : "nvmlDeviceGetHandleByPciBusId_v2",
                 (is_instance ? gpu.id : gpu.pci_address).c_str(), &handle)) {
    return use;
  }
  const auto used_before = is_in_container_ ? ReadUsedBytes(handle) : std::nullopt;
  std::vector<NvmlProcess> processes(kMostProcesses);
  unsigned count = 0;
  for (const char* list :
       {"nvmlDeviceGetComputeRunningProcesses_v3", "nvmlDeviceGetComputeRunningProcesses_v2"}) {
    if (use.known) break;
    count = kMostProcesses;
    use.known = nvml_.Try(list, handle, &count, processes.data());
  }
  processes.resize(use.known ? count : 0);
  for (const NvmlProcess& process : processes)
    use.processes.push_back(static_cast<int>(process.pid));
  if (use.known && used_before) {
    use.unlisted_bytes = UnlistedBytes(*used_before, processes, ReadUsedBytes(handle).value_or(0));
  }
  if (processes_only) return use;
  if (const auto used = ReadUsedBytes(handle)) {
    use.known = true;
    use.memory_bytes = *used;
  }
  if (NvmlUtilisation rates{}; nvml_.Try("nvmlDeviceGetUtilizationRates", handle, &rates)) {
    use.utilisation_percent = static_cast<int>(rates.gpu);
  }
  int mode = kDefaultComputeMode;
  nvml_.Try("nvmlDeviceGetComputeMode", handle, &mode);
  use.exclusive = mode != kDefaultComputeMode;
  return use;
}

GpuUse GpuUseReader::ReadAmd(const Device& gpu) const {
  const std::optional<int> partition = AmdPartitionOf(gpu);
  std::vector<std::string> ids;
  for (const KfdNode& node : kfd_nodes_) {
    if (node.pci_address == gpu.pci_address && partition.value_or(node.partition) == node.partition)
      ids.push_back(node.kernel_id);
  }
  GpuUse use{.device = gpu.id, .known = !ids.empty()};
  // Every ROCm process opens all cards, but has queues only on those that it uses.
  const std::string processes = sysfs_ + "/class/kfd/kfd/proc";
  for (const std::string& process : ListFolder(processes)) {
    const std::string folder = fmt::format("{}/{}", processes, process);
    if (std::ranges::any_of(ListFolder(folder + "/queues"), [&](const std::string& queue) {
          const auto id = ReadSystemFile(fmt::format("{}/queues/{}/gpuid", folder, queue));
          return std::ranges::count(ids, id.value_or("")) > 0;
        })) {
      use.processes.push_back(static_cast<int>(ParseInteger(process).value_or(0)));
    }
    if (partition && use.known)
      use.memory_bytes += ReadNumber(fmt::format("{}/vram_{}", folder, ids.front())).value_or(0);
  }
  // The card's own files count all of its partitions together.
  if (partition) return use;
  const std::string card = PciFolder(sysfs_, gpu.pci_address);
  const auto memory = ReadNumber(card + "/mem_info_vram_used");
  use.known = memory.has_value();
  use.memory_bytes = memory.value_or(0);
  use.utilisation_percent = static_cast<int>(ReadNumber(card + "/gpu_busy_percent").value_or(0));
  return use;
}

}  // namespace benchwatch::worker
