#include "jobs/gemm/run/blas.h"

#include <cstdlib>

#include "core/os/environment.h"

namespace benchwatch::jobs::gemm {

std::unique_ptr<Blas> LoadBlas(const std::string& backend, Queue& queue) {
  if (backend == "cuda") {
    const std::string folder =
        EnvironmentVariable("CUDA_HOME").value_or("/usr/local/cuda") + "/lib64";
    const SharedLibrary library(LibraryNames("libcublas.so", {13, 12, 11}, folder));
    return library.loaded() ? MakeCublas(library, queue) : nullptr;
  }
  if (backend == "hip") {
    const SharedLibrary library(LibraryNames("librocblas.so", {5, 4, 3, 0}, RocmLibraryFolder()));
    return library.loaded() ? MakeRocblas(library, queue) : nullptr;
  }
  if (backend != "cpu") return nullptr;
  // Otherwise loading OpenBLAS starts a spinning thread on every core.
  setenv("OPENBLAS_NUM_THREADS", "1", 1);
  const SharedLibrary library({"libopenblas.so.0"});
  return library.loaded() ? MakeOpenBlas(library) : nullptr;
}

}  // namespace benchwatch::jobs::gemm
