#include "jobs/device/gpu_grid.h"
#include "jobs/latency/run/kernels.h"

namespace benchwatch::jobs::latency {

__global__ void WriteWordKernel(std::uint32_t* word, std::uint32_t value) { *word = value; }

extern "C" void LaunchWriteWord1(Stream stream, const WriteWord& kernel) {
  WriteWordKernel<<<1, 1, 0, stream>>>(kernel.word, kernel.value);
}

}  // namespace benchwatch::jobs::latency
