#pragma once

// Where CUDA and HIP differ by more than a prefix. cuda_vendor.cc and hip_vendor.cc each define all
// of this.

#include <cstdio>
#include <string>
#include <vector>

#include "worker/devices/backend.h"
#include "worker/devices/gpu/runtime.h"

namespace benchwatch::worker {

// Before the first call of the runtime.
void ConfigureRuntime();

std::string RuntimeVersion();

// Throws, saying what was being done and any remedy, unless `error` is success.
void Require(GPU(Error_t) error, const std::string& doing);

struct GpuFacts {
  GpuInfo info;  // Without its peers.
  int clock_khz = 0;
  int warp_size = 0;
};
GpuFacts DescribeGpu(int index);

// These are for the thread's current device.
Memory AllocateMemory(MemoryKind kind, std::size_t bytes);
Stream CreateStream(const std::vector<int>& cu_mask);

inline std::string PciAddress(int domain, int bus, int device) {
  std::string address(32, '\0');
  address.resize(
      std::snprintf(address.data(), address.size(), "%04x:%02x:%02x.0", domain, bus, device));
  return address;
}

}  // namespace benchwatch::worker
