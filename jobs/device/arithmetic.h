#pragma once

// Arithmetic that host code and GPU kernels both compile, so that they agree to the bit.

#include <cstddef>
#include <cstdint>

#if defined(__CUDACC__) || defined(__HIP__)
#define BENCHWATCH_HOST_DEVICE __attribute__((host)) __attribute__((device)) inline
#else
#define BENCHWATCH_HOST_DEVICE inline
#endif

namespace benchwatch::jobs {

template <typename To, typename From>
BENCHWATCH_HOST_DEVICE To BitCast(From from) {
  static_assert(sizeof(To) == sizeof(From));
  return __builtin_bit_cast(To, from);
}

// Word `index` of the random data that `seed` stands for. It has no period within any buffer.
BENCHWATCH_HOST_DEVICE std::uint32_t RandomWord(std::uint64_t seed, std::uint64_t index) {
  std::uint64_t bits = (index + (seed << 40U) + 1) * 0x9E3779B97F4A7C15ULL;
  bits = (bits ^ (bits >> 32U)) * 0xD6E8FEB86659FD93ULL;
  return static_cast<std::uint32_t>((bits ^ (bits >> 29U)) >> 32U);
}

// The same as a number in [-1, 1). Inputs centred on zero keep a sum's error from growing with its
// length.
BENCHWATCH_HOST_DEVICE double RandomUnit(std::uint64_t seed, std::uint64_t index) {
  return RandomWord(seed, index) * 0x1p-31 - 1;
}

// Counts the wrong elements of a buffer. Its members have a type that GPUs can update atomically.
struct Tally {
  unsigned long long bad = 0;
  unsigned long long first_bad = ~0ULL;

  // Calls must come in rising order of `index`.
  BENCHWATCH_HOST_DEVICE void Add(std::size_t index) {
    if (bad++ == 0) first_bad = index;
  }
};

}  // namespace benchwatch::jobs
