#include "jobs/common/gpu_group.h"

#include <map>
#include <string>

namespace benchwatch::jobs {

std::vector<Device> LargestGpuGroup(const std::vector<Device>& devices) {
  std::map<std::string, std::vector<Device>> by_backend;
  for (const Device& device : devices) {
    if (device.is_gpu() && device.usable() && !device.id.starts_with("MIG-"))
      by_backend[device.backend].push_back(device);
  }
  std::vector<Device> largest;
  for (const auto& [backend, gpus] : by_backend) {
    if (gpus.size() > largest.size()) largest = gpus;
  }
  return largest;
}

}  // namespace benchwatch::jobs
