#pragma once

// CUDA and HIP name nearly everything alike, so GPU code is written once, with GPU(Name) for
// cudaName or hipName.

#ifdef BENCHWATCH_HIP
#include <hip/hip_runtime_api.h>
#define GPU(name) hip##name
#else
#include <cuda_runtime_api.h>
#define GPU(name) cuda##name
#endif

namespace benchwatch::jobs {

using Stream = GPU(Stream_t);

}  // namespace benchwatch::jobs
