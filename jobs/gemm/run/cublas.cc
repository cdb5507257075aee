#include <fmt/core.h>

#include <array>

#include "core/base/error.h"
#include "jobs/gemm/run/blas.h"

namespace benchwatch::jobs::gemm {
namespace {

// From cublas_api.h and library_types.h. Data types are in the order of ElementType.
constexpr std::array kDataTypes{1, 0, 2, 14};
constexpr int kCompute32 = 68;
constexpr int kCompute64 = 70;
constexpr int kDefaultAlgorithm = -1;
constexpr int kNoReducedPrecisionReduction = 16;
using GemmEx = int(void* handle, int transpose_a, int transpose_b, int m, int n, int k,
                   const void* alpha, const void* a, int a_type, int lda, const void* b, int b_type,
                   int ldb, const void* beta, void* c, int c_type, int ldc, int compute_type,
                   int algorithm);

void Require(int status, std::string_view doing) {
  if (status != 0) throw Error({fmt::format("cuBLAS failed {}, with status {}", doing, status)});
}

class Cublas final : public Blas {
 public:
  Cublas(const SharedLibrary& library, Queue& queue)
      : queue_(queue), gemm_(library.Get<GemmEx>("cublasGemmEx")) {
    void* stream = queue.Activate();
    void* handle = nullptr;
    Require(library.Get<int(void**)>("cublasCreate_v2")(&handle), "to start");
    handle_ = {handle, library.Get<int(void*)>("cublasDestroy_v2")};
    Require(library.Get<int(void*, void*)>("cublasSetStream_v2")(handle, stream),
            "to take a stream");
    // Partial sums in a 16-bit type would be beyond the error bound.
    Require(library.Get<int(void*, int)>("cublasSetMathMode")(handle, kNoReducedPrecisionReduction),
            "to set its mode");
    Require(library.Get<int(void*, int*)>("cublasGetVersion_v2")(handle, &version_),
            "to give its version");
  }

  [[nodiscard]] std::string Version() const override {
    return fmt::format("cuBLAS {}.{}.{}", version_ / 10000, version_ / 100 % 100, version_ % 100);
  }

  void Gemm(const GemmCall& call) override {
    queue_.Activate();
    const GemmScalars scalars(call);
    const int type = kDataTypes.at(static_cast<std::size_t>(call.type));
    Require(gemm_(handle_.get(), call.transpose_a ? 1 : 0, call.transpose_b ? 1 : 0, call.m, call.n,
                  call.k, scalars.alpha(), call.a, type, call.lda, call.b, type, call.ldb,
                  scalars.beta(), call.c, type, call.ldc,
                  scalars.are_double() ? kCompute64 : kCompute32, kDefaultAlgorithm),
            "to multiply");
  }

 private:
  Queue& queue_;
  GemmEx* gemm_;
  std::shared_ptr<void> handle_;
  int version_ = 0;
};

}  // namespace

std::unique_ptr<Blas> MakeCublas(const SharedLibrary& library, Queue& queue) {
  return std::make_unique<Cublas>(library, queue);
}

}  // namespace benchwatch::jobs::gemm
