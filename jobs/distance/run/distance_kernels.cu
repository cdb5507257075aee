#include "jobs/device/gpu_grid.h"
#include "jobs/distance/run/kernels.h"

namespace benchwatch::jobs::distance {
namespace {

struct Block {
  __device__ int rank() const { return threadIdx.x; }
  __device__ int size() const { return blockDim.x; }
  __device__ bool Any(bool flag) const { return __syncthreads_or(flag) != 0; }
};

// One block does all the work. The machines are small, and one block can synchronise between rounds
// without the host.
__global__ void __launch_bounds__(1024) ShortestDistance(DistanceWork work) {
  SolveDistances(work, Block());
}

}  // namespace

extern "C" void LaunchShortestDistance1(Stream stream, const DistanceWork& work) {
  ShortestDistance<<<1, 1024, 0, stream>>>(work);
}

}  // namespace benchwatch::jobs::distance
