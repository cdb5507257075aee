// A gated cuBLAS loop with no verification, to hold benchwatch's GEMM against.
// `bare-gemm f32|bf16 N` prints the median of 30 products in microseconds.

#include <cublas_v2.h>
#include <cuda_bf16.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

namespace {

__global__ void Spin(long long cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) {
  }
}

// Power, and so speed, depends on the data: zeros would run faster.
template <typename Element>
__global__ void FillRandomly(Element* data, std::size_t count) {
  const std::size_t index = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  unsigned long long bits = (index + 1) * 0xBF58476D1CE4E5B9ULL;
  bits = (bits ^ (bits >> 31)) * 0x94D049BB133111EBULL;
  if (index < count) data[index] = static_cast<float>(bits >> 40) * 0x1p-23F - 1;
}

void Require(int status) {
  if (status == 0) return;
  std::fprintf(stderr, "CUDA or cuBLAS failed with status %d\n", status);
  std::exit(3);
}

template <typename Element>
float MedianMicros(cudaDataType type, int side) {
  const std::size_t count = static_cast<std::size_t>(side) * side;
  Element* data = nullptr;
  Require(cudaMalloc(&data, 3 * count * sizeof(Element)));
  FillRandomly<<<(2 * count + 255) / 256, 256>>>(data, 2 * count);
  cublasHandle_t blas = nullptr;
  Require(cublasCreate(&blas));
  cudaEvent_t start = nullptr;
  cudaEvent_t stop = nullptr;
  Require(cudaEventCreate(&start));
  Require(cudaEventCreate(&stop));

  const float alpha = 1;
  const float beta = 0;
  std::vector<float> times;
  for (int i = -3; i < 30; ++i) {
    Spin<<<1, 1>>>(1'000'000);
    Require(cudaEventRecord(start));
    Require(cublasGemmEx(blas, CUBLAS_OP_N, CUBLAS_OP_N, side, side, side, &alpha, data, type, side,
                         data + count, type, side, &beta, data + 2 * count, type, side,
                         CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
    Require(cudaEventRecord(stop));
    Require(cudaEventSynchronize(stop));
    float milliseconds = 0;
    Require(cudaEventElapsedTime(&milliseconds, start, stop));
    if (i >= 0) times.push_back(milliseconds * 1000);
  }
  std::sort(times.begin(), times.end());
  return (times[14] + times[15]) / 2;
}

}  // namespace

int main(int argc, char** argv) {
  const std::string type = argc == 3 ? argv[1] : "";
  const int side = argc == 3 ? std::atoi(argv[2]) : 0;
  if ((type != "f32" && type != "bf16") || side < 1) {
    std::fputs("usage: bare-gemm f32|bf16 N\n", stderr);
    return 2;
  }
  std::printf("%f\n", type == "f32" ? MedianMicros<float>(CUDA_R_32F, side)
                                    : MedianMicros<__nv_bfloat16>(CUDA_R_16BF, side));
}
