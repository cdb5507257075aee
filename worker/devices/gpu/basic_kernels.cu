#include "worker/devices/gpu/grid.h"

namespace benchwatch::worker {
namespace {

__global__ void Spin(long long cycles) {
  const long long start = clock64();
  while (clock64() - start < cycles) {
  }
}

__global__ void Touch(std::uint32_t* word, std::uint32_t value) { *word = value; }

__global__ void Fill(std::uint32_t* data, std::size_t words, Contents contents) {
  for (std::size_t i = FirstIndex(); i < words; i += GridStride()) data[i] = contents.Word(i);
}

__global__ void Check(const std::uint32_t* data, std::size_t words, Contents contents,
                      Tally* tally) {
  Tally mine;
  for (std::size_t i = FirstIndex(); i < words; i += GridStride()) {
    if (!contents.Matches(data[i], i)) mine.Add(i);
  }
  Merge(mine, tally);
}

struct Block {
  __device__ int rank() const { return threadIdx.x; }
  __device__ int size() const { return blockDim.x; }
  __device__ bool Any(bool flag) const { return __syncthreads_or(flag) != 0; }
};

// One block does it all: the machines are small, and rounds then need no word from the host.
__global__ void __launch_bounds__(1024) ShortestDistance(DistanceWork work) {
  SolveDistances(work, Block());
}

}  // namespace

void LaunchSpin(Stream stream, long long cycles) { Spin<<<1, 1, 0, stream>>>(cycles); }

void LaunchTouch(Stream stream, std::uint32_t* word, std::uint32_t value) {
  Touch<<<1, 1, 0, stream>>>(word, value);
}

void LaunchFill(Stream stream, void* data, std::size_t words, const Contents& contents) {
  Fill<<<kGridBlocks, kGridThreads, 0, stream>>>(static_cast<std::uint32_t*>(data), words,
                                                 contents);
}

void LaunchCheck(Stream stream, const void* data, std::size_t words, const Contents& contents,
                 Tally* tally) {
  Check<<<kGridBlocks, kGridThreads, 0, stream>>>(static_cast<const std::uint32_t*>(data), words,
                                                  contents, tally);
}

void LaunchShortestDistance(Stream stream, const DistanceWork& work) {
  ShortestDistance<<<1, 1024, 0, stream>>>(work);
}

#ifndef BENCHWATCH_HIP
int OldestCudaArchitecture() {
  constexpr int kAscending[] = {__CUDA_ARCH_LIST__};
  return kAscending[0];
}
#endif

}  // namespace benchwatch::worker
