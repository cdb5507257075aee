#include <fmt/core.h>

#include <array>

#include "core/base/error.h"
#include "jobs/gemm/run/blas.h"

namespace benchwatch::jobs::gemm {
namespace {

// From rocblas-types.h. Data types are in the order of ElementType.
constexpr std::array kRocblasDataTypes{152, 151, 150, 168};
constexpr int kRocblasAsItIs = 111;
constexpr int kRocblasTransposed = 112;
constexpr int kAtomicsNotAllowed = 0;
using GemmEx = int(void* handle, int transpose_a, int transpose_b, int m, int n, int k,
                   const void* alpha, const void* a, int a_type, int lda, const void* b, int b_type,
                   int ldb, const void* beta, const void* c, int c_type, int ldc, void* d,
                   int d_type, int ldd, int compute_type, int algorithm, int solution,
                   unsigned flags);

void RequireRocblasSuccess(int status, std::string_view doing) {
  if (status != 0) throw Error({fmt::format("rocBLAS failed {}, with status {}", doing, status)});
}

class Rocblas final : public Blas {
 public:
  Rocblas(const SharedLibrary& library, Queue& queue)
      : queue_(queue), gemm_(library.Get<GemmEx>("rocblas_gemm_ex")) {
    RequireRocblasSuccess(library.Get<int(char*, std::size_t)>("rocblas_get_version_string")(
                              version_.data(), version_.size() - 1),
                          "to give its version");
    void* stream = queue.Activate();
    void* handle = nullptr;
    RequireRocblasSuccess(library.Get<int(void**)>("rocblas_create_handle")(&handle), "to start");
    handle_ = {handle, library.Get<int(void*)>("rocblas_destroy_handle")};
    RequireRocblasSuccess(library.Get<int(void*, void*)>("rocblas_set_stream")(handle, stream),
                          "to take a stream");
    // With atomics, right answers could differ from one iteration to the next.
    RequireRocblasSuccess(
        library.Get<int(void*, int)>("rocblas_set_atomics_mode")(handle, kAtomicsNotAllowed),
        "to set its mode");
  }

  [[nodiscard]] std::string Version() const override {
    return fmt::format("rocBLAS {}", version_.data());
  }

  void Gemm(const GemmCall& call) override {
    queue_.Activate();
    const GemmScalars scalars(call);
    const int type = kRocblasDataTypes.at(static_cast<std::size_t>(call.type));
    RequireRocblasSuccess(
        gemm_(handle_.get(), call.transpose_a ? kRocblasTransposed : kRocblasAsItIs,
              call.transpose_b ? kRocblasTransposed : kRocblasAsItIs, call.m, call.n, call.k,
              scalars.alpha(), call.a, type, call.lda, call.b, type, call.ldb, scalars.beta(),
              call.c, type, call.ldc, call.c, type, call.ldc,
              kRocblasDataTypes[scalars.are_double() ? 0 : 1], 0, 0, 0),
        "to multiply");
  }

 private:
  Queue& queue_;
  GemmEx* gemm_;
  std::shared_ptr<void> handle_;
  std::array<char, 256> version_{};
};

}  // namespace

std::unique_ptr<Blas> MakeRocblas(const SharedLibrary& library, Queue& queue) {
  return std::make_unique<Rocblas>(library, queue);
}

}  // namespace benchwatch::jobs::gemm
