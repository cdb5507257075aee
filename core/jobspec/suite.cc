#include "core/jobspec/suite.h"

namespace benchwatch {
namespace {

std::vector<Job> GpuJobs() {
  return {ReadJob("host-to-device", "transfer", TextMap{{"transfer", "host-to-device"}}),
          ReadJob("device-to-host", "transfer", TextMap{{"transfer", "device-to-host"}}),
          ReadJob("on-device", "transfer", TextMap{{"transfer", "on-device"}, {"size", "512M"}}),
          ReadJob("gemm-f32", "gemm", TextMap{{"geometry", "4096"}}),
          ReadJob("gemm-bf16", "gemm", TextMap{{"geometry", "8192"}, {"type", "bf16"}})};
}

std::vector<Job> CpuJobs() {
  return {ReadJob("host-to-host", "transfer", TextMap{{"transfer", "host-to-host"}}),
          ReadJob("gemm-f32", "gemm", TextMap{{"geometry", "512"}})};
}

}  // namespace

std::vector<Assignment> StandardSuite(const std::vector<Device>& devices) {
  std::vector<Assignment> suite;
  for (const bool gpus : {true, false}) {
    for (const Device& device : devices) {
      if (!device.usable() || device.is_gpu() != gpus) continue;
      for (Job& job : gpus ? GpuJobs() : CpuJobs()) suite.push_back({std::move(job), device});
    }
    if (!suite.empty()) break;
  }
  return suite;
}

}  // namespace benchwatch
