#include "agent/worker/devices/cpu/openblas.h"

#include <cstdlib>

#include "agent/worker/devices/shared_library.h"
#include "core/base/text.h"

namespace benchwatch {
namespace {

// From cblas.h, which need not be installed.
constexpr int kColumnMajor = 102;
constexpr int kNoTranspose = 111;

}  // namespace

std::optional<OpenBlas> OpenBlas::Load() {
  // Otherwise loading it starts a spinning thread on every core.
  setenv("OPENBLAS_NUM_THREADS", "1", 1);
  const SharedLibrary library({"libopenblas.so.0"});
  if (!library.loaded()) return std::nullopt;
  library.Get<void(int)>("openblas_set_num_threads")(1);

  OpenBlas blas;
  std::vector<std::string> words = Split(library.Get<char*()>("openblas_get_config")(), " ");
  words.resize(2);
  words.emplace_back(library.Get<char*()>("openblas_get_corename")());
  blas.version_ = Join(words, " ");
  blas.sgemm_ = library.Get<Sgemm>("cblas_sgemm");
  return blas;
}

void OpenBlas::Gemm(const GemmShape& shape, const GemmBuffers& buffers) const {
  sgemm_(kColumnMajor, kNoTranspose, kNoTranspose, shape.m, shape.n, shape.k, 1, buffers.a, shape.m,
         buffers.b, shape.k, 0, buffers.c, shape.m);
}

}  // namespace benchwatch
