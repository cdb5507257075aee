#pragma once

#include <memory>
#include <string>

#include "jobs/common/run/shared_library.h"
#include "jobs/device/backend.h"
#include "jobs/gemm/run/kernels.h"

namespace benchwatch::jobs::gemm {

// A vendor's BLAS library, loaded at run time and bound to one queue. Calls throw Error.
class Blas {
 public:
  virtual ~Blas() = default;

  // The name and version, such as "cuBLAS 13.1.0".
  [[nodiscard]] virtual std::string Version() const = 0;
  [[nodiscard]] virtual bool Supports(ElementType /*type*/) const { return true; }
  virtual void Gemm(const GemmCall& call) = 0;
};

// These need a `library` that has loaded. They are built without their vendors' headers.
std::unique_ptr<Blas> MakeCublas(const SharedLibrary& library, Queue& queue);
std::unique_ptr<Blas> MakeRocblas(const SharedLibrary& library, Queue& queue);
std::unique_ptr<Blas> MakeOpenBlas(const SharedLibrary& library);

// The library for a backend's queue. Null if it is not installed.
std::unique_ptr<Blas> LoadBlas(const std::string& backend, Queue& queue);

// Alpha and beta in the type that a product accumulates in, as GPU libraries take them.
class GemmScalars {
 public:
  explicit GemmScalars(const GemmCall& call)
      : call_(call), alpha_(static_cast<float>(call.alpha)), beta_(static_cast<float>(call.beta)) {}

  [[nodiscard]] bool are_double() const { return call_.type == ElementType::kF64; }
  [[nodiscard]] const void* alpha() const {
    return are_double() ? static_cast<const void*>(&call_.alpha) : &alpha_;
  }
  [[nodiscard]] const void* beta() const {
    return are_double() ? static_cast<const void*>(&call_.beta) : &beta_;
  }

 private:
  const GemmCall& call_;
  float alpha_;
  float beta_;
};

}  // namespace benchwatch::jobs::gemm
