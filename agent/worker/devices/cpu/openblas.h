#pragma once

#include <optional>
#include <string>

#include "agent/worker/devices/backend.h"

namespace benchwatch {

// OpenBLAS, loaded at run time and kept to one thread.
class OpenBlas {
 public:
  // Nothing if it is not installed.
  static std::optional<OpenBlas> Load();

  // With the kernels that it chose for this CPU: "OpenBLAS 0.3.21 Haswell".
  [[nodiscard]] const std::string& version() const { return version_; }

  void Gemm(const GemmShape& shape, const GemmBuffers& buffers) const;

 private:
  using Sgemm = void(int order, int transpose_a, int transpose_b, int m, int n, int k, float alpha,
                     const void* a, int lda, const void* b, int ldb, float beta, void* c, int ldc);

  std::string version_;
  Sgemm* sgemm_ = nullptr;
};

}  // namespace benchwatch
