#include "jobs/collective/run/kernels.h"
#include "jobs/device/gpu_grid.h"

namespace benchwatch::jobs::collective {
namespace {

__global__ void __launch_bounds__(kGridThreads) FillContentsKernel(FillContents fill) {
  for (std::size_t i = FirstIndex(); i < fill.count; i += GridStride())
    fill.data[i] = ElementOf(fill.contents, i);
}

__global__ void __launch_bounds__(kGridThreads) CheckContentsKernel(CheckContents check) {
  Tally mine;
  for (std::size_t i = FirstIndex(); i < check.count; i += GridStride()) {
    if (check.data[i] != ElementOf(check.contents, i)) mine.Add(i);
  }
  Merge(mine, check.tally);
}

}  // namespace

extern "C" void LaunchFillContents1(Stream stream, const FillContents& fill) {
  FillContentsKernel<<<kGridBlocks, kGridThreads, 0, stream>>>(fill);
}

extern "C" void LaunchCheckContents1(Stream stream, const CheckContents& check) {
  CheckContentsKernel<<<kGridBlocks, kGridThreads, 0, stream>>>(check);
}

}  // namespace benchwatch::jobs::collective
