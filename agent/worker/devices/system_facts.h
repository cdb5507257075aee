#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/model/host.h"
#include "core/model/series.h"

namespace benchwatch {

std::string CpuModel();

// The kernel, the CPU and our own version.
TextMap SystemEnvironment();

// Memory that can be had without swapping, if the kernel says.
std::optional<std::uint64_t> AvailableHostBytes();

// The CPUs nearest to a device that this process may use. Empty if that is not known.
std::vector<int> CpusNear(const Device& device);

struct PciGpu {
  std::string address;
  std::string vendor;  // "NVIDIA" or "AMD".
};

// The GPUs on the PCI bus, whether or not anything can drive them. `sysfs` is usually "/sys".
std::vector<PciGpu> PciGpus(const std::string& sysfs);

}  // namespace benchwatch
