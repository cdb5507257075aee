#pragma once

// Each function queues one kernel on `stream`. A Tally is in device memory, and is added to.

#include <cuda_runtime_api.h>

#include <cstddef>

#include "agent/worker/devices/arithmetic.h"

namespace benchwatch {

void LaunchSpin(cudaStream_t stream, long long cycles);
void LaunchFillWords(cudaStream_t stream, void* data, std::size_t words, std::uint64_t seed);
void LaunchCheckWords(cudaStream_t stream, const void* data, std::size_t words, std::uint64_t seed,
                      Tally* tally);

// For float and Bf16.
template <typename Element>
struct GemmKernels {
  static void Fill(cudaStream_t stream, void* data, std::size_t count, std::uint64_t seed);
  static void Reference(cudaStream_t stream, int m, int n, int k, const void* a, const void* b,
                        ErrorBound bound, Expected* expected);
  static void Check(cudaStream_t stream, const void* c, const Expected* expected, std::size_t count,
                    Tally* tally);
};

}  // namespace benchwatch
