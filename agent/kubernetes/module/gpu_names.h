#pragma once

// The names that device plugins and DRA drivers have for GPUs.

#include <string>
#include <vector>

#include "core/model/host.h"

namespace benchwatch::agent::kubernetes {

// A device that a pod has been given.
struct PodDevice {
  std::string resource;  // "nvidia.com/gpu", or the name of a DRA driver.
  std::string id;
};

struct NodeHardware {
  const std::vector<Device>& devices;  // Also the ignored ones, since they are numbered too.
  std::string sysfs = "/sys";
  std::string proc = "/proc";
};

// The GPUs that `device` is, or is a part of. Empty if its id names none of them.
std::vector<Device> FindGpusNamed(const PodDevice& device, const NodeHardware& hardware);

bool IsPciAddress(const std::string& id);

}  // namespace benchwatch::agent::kubernetes
