#include "agent/worker/devices/gpu/cublas.h"

#include <cublas_v2.h>
#include <fmt/core.h>

#include "core/base/machine.h"

namespace benchwatch {
namespace {

// The header overloads this name, so its type cannot be taken from there.
using GemmEx = cublasStatus_t(cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int, int,
                              const void*, const void*, cudaDataType, int, const void*,
                              cudaDataType, int, const void*, void*, cudaDataType, int,
                              cublasComputeType_t, cublasGemmAlgo_t);

std::vector<std::string> LibraryNames() {
  const std::string name = fmt::format("libcublas.so.{}", CUBLAS_VER_MAJOR);
  const std::string toolkit = EnvironmentVariable("CUDA_HOME").value_or("/usr/local/cuda");
  return {name, fmt::format("{}/lib64/{}", toolkit, name)};
}

void Check(cublasStatus_t status, std::string_view call) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  throw Error({fmt::format("{} failed with cuBLAS status {}", call, static_cast<int>(status))});
}

}  // namespace

Cublas::Cublas(cudaStream_t stream) : library_(LibraryNames()) {
  if (!library_.loaded()) {
    throw Error({library_.failure(), "install cuBLAS, or set CUDA_HOME to where it is"});
  }
  cublasHandle_t handle = nullptr;
  Check(library_.Get<decltype(cublasCreate_v2)>("cublasCreate_v2")(&handle), "cublasCreate");
  handle_ = {handle, library_.Get<decltype(cublasDestroy_v2)>("cublasDestroy_v2")};
  Check(library_.Get<decltype(cublasSetStream_v2)>("cublasSetStream_v2")(handle, stream),
        "cublasSetStream");
  // Partial sums in the output type would be beyond the error bound.
  Check(library_.Get<decltype(cublasSetMathMode)>("cublasSetMathMode")(
            handle, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION),
        "cublasSetMathMode");
}

std::string Cublas::Version() const {
  int version = 0;
  Check(library_.Get<decltype(cublasGetVersion_v2)>("cublasGetVersion_v2")(handle_.get(), &version),
        "cublasGetVersion");
  return fmt::format("cuBLAS {}.{}.{}", version / 10000, version / 100 % 100, version % 100);
}

void Cublas::Gemm(const GemmShape& shape, const GemmBuffers& buffers) const {
  const float alpha = 1;
  const float beta = 0;
  const cudaDataType type = shape.type == ElementType::kF32 ? CUDA_R_32F : CUDA_R_16BF;
  Check(library_.Get<GemmEx>("cublasGemmEx")(handle_.get(), CUBLAS_OP_N, CUBLAS_OP_N, shape.m,
                                             shape.n, shape.k, &alpha, buffers.a, type, shape.m,
                                             buffers.b, type, shape.k, &beta, buffers.c, type,
                                             shape.m, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT),
        "cublasGemmEx");
}

}  // namespace benchwatch
