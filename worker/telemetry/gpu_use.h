#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/model/node.h"
#include "worker/devices/kfd_topology.h"
#include "worker/telemetry/sensors.h"

namespace benchwatch::worker {

// Whether this process has a process namespace other than the host's.
bool IsInContainer();

// Reads how much GPUs are being used, without a context on any. AMD's are read from sysfs, because
// rocm_smi takes a lock that users' programs need too.
class GpuUseReader {
 public:
  // `nvml` may have failed to load.
  GpuUseReader(SharedLibrary nvml, std::string sysfs, bool is_in_container = IsInContainer());

  // With `processes_only`, it leaves out what is slower to read.
  [[nodiscard]] GpuUse Read(const Device& gpu, bool processes_only) const;

 private:
  [[nodiscard]] GpuUse ReadNvidia(const Device& gpu, bool processes_only) const;
  [[nodiscard]] std::optional<std::int64_t> ReadUsedBytes(void* handle) const;
  [[nodiscard]] GpuUse ReadAmd(const Device& gpu) const;

  SharedLibrary nvml_;
  bool has_nvml_;
  std::string sysfs_;
  std::vector<KfdNode> kfd_nodes_;
  bool is_in_container_;
};

}  // namespace benchwatch::worker
