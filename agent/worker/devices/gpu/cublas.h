#pragma once

#include <cuda_runtime_api.h>

#include <memory>
#include <string>

#include "agent/worker/devices/backend.h"
#include "agent/worker/devices/shared_library.h"

struct cublasContext;

namespace benchwatch {

// cuBLAS, loaded at run time, working on one stream. Calls throw Error.
class Cublas {
 public:
  explicit Cublas(cudaStream_t stream);

  [[nodiscard]] std::string Version() const;
  void Gemm(const GemmShape& shape, const GemmBuffers& buffers) const;

 private:
  SharedLibrary library_;
  std::shared_ptr<cublasContext> handle_;
};

}  // namespace benchwatch
