#pragma once

// Test data and error measures. Host code and device kernels both compile this file, so that they
// agree to the bit.

#include <cstdint>
#include <cstring>

#if defined(__CUDACC__) || defined(__HIPCC__)
#define BENCHWATCH_ANYWHERE __host__ __device__ inline
#else
#define BENCHWATCH_ANYWHERE inline
#endif

namespace benchwatch {

// Word `index` of the random data that `seed` stands for. It has no period within any buffer, and
// does not compress.
BENCHWATCH_ANYWHERE std::uint32_t RandomWord(std::uint64_t seed, std::uint64_t index) {
  std::uint64_t bits = (index + (seed << 40U) + 1) * 0x9E3779B97F4A7C15ULL;
  bits = (bits ^ (bits >> 32U)) * 0xD6E8FEB86659FD93ULL;
  return static_cast<std::uint32_t>((bits ^ (bits >> 29U)) >> 32U);
}

// The same as a number in [-1, 1). Inputs centred on zero keep a sum's error from growing with its
// length.
BENCHWATCH_ANYWHERE float RandomUnit(std::uint64_t seed, std::uint64_t index) {
  return static_cast<float>(RandomWord(seed, index) >> 8U) / 8388608.0F - 1;
}

// The upper half of a float.
struct Bf16 {
  std::uint16_t bits;
};

BENCHWATCH_ANYWHERE float Widen(float value) { return value; }

BENCHWATCH_ANYWHERE float Widen(Bf16 value) {
  const std::uint32_t bits = static_cast<std::uint32_t>(value.bits) << 16U;
  float wide = 0;
  std::memcpy(&wide, &bits, sizeof(wide));
  return wide;
}

BENCHWATCH_ANYWHERE void Narrow(float value, float& out) { out = value; }

BENCHWATCH_ANYWHERE void Narrow(float value, Bf16& out) {
  std::uint32_t bits = 0;
  std::memcpy(&bits, &value, sizeof(bits));
  out.bits = static_cast<std::uint16_t>((bits + 0x7FFFU + ((bits >> 16U) & 1U)) >> 16U);
}

// What one element of a product must be.
struct Expected {
  float value;
  float tolerance;
};

// How far a right answer may be from the reference.
struct ErrorBound {
  float of_scale;  // Times the sum of the terms' magnitudes: rounding in the accumulator.
  float of_value;  // Times the answer's magnitude: rounding to the output type.
};

BENCHWATCH_ANYWHERE Expected Expect(double value, float scale, ErrorBound bound) {
  const auto rounded = static_cast<float>(value);
  return {rounded, bound.of_scale * scale + bound.of_value * (rounded < 0 ? -rounded : rounded)};
}

// The error as a share of the tolerance. An answer is right only if this is at most 1, which a NaN
// is not.
BENCHWATCH_ANYWHERE float ErrorShare(float actual, Expected expected) {
  if (actual == expected.value) return 0;
  return (actual > expected.value ? actual - expected.value : expected.value - actual) /
         expected.tolerance;
}

// The outcome of checking a buffer.
struct Tally {
  unsigned long long bad = 0;  // These are the types that devices can update atomically.
  unsigned long long first_bad = ~0ULL;
  float worst_share = 0;  // Of the finite error shares.
};

}  // namespace benchwatch
