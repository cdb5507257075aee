// The program of the repository that find_slow_commit makes. Its time is proportional to ROUNDS.

#include <cstdio>

#include "rounds.h"

__global__ void Iterate(float* values) {
  float* own = values + blockIdx.x * blockDim.x + threadIdx.x;
  float value = *own;
  for (int round = 0; round < ROUNDS; ++round) {
#pragma unroll
    for (int i = 0; i < 64; ++i) value = fmaf(value, 0.999f, 0.5f);
  }
  *own = value;
}

int main() {
  constexpr int kBlocks = 2048;
  constexpr int kThreads = 256;
  constexpr int kWarmups = 10;
  constexpr int kSamples = 20;
  float* values = nullptr;
  cudaMalloc(&values, kBlocks * kThreads * sizeof(float));
  cudaMemset(values, 0, kBlocks * kThreads * sizeof(float));
  cudaEvent_t start;
  cudaEvent_t end;
  cudaEventCreate(&start);
  cudaEventCreate(&end);
  for (int i = -kWarmups; i < kSamples; ++i) {
    cudaEventRecord(start);
    Iterate<<<kBlocks, kThreads>>>(values);
    cudaEventRecord(end);
    cudaEventSynchronize(end);
    float milliseconds = 0;
    cudaEventElapsedTime(&milliseconds, start, end);
    if (const cudaError_t error = cudaGetLastError(); error != cudaSuccess) {
      std::fprintf(stderr, "%s\n", cudaGetErrorString(error));
      return 1;
    }
    if (i >= 0) std::printf("%s took %.5f ms\n", VERSION, milliseconds);
  }
}
