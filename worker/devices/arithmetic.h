#pragma once

// Random data and element types. Host code and device kernels both compile this file, so that they
// agree to the bit.

#include <cmath>
#include <cstdint>

#include "core/jobspec/device_terms.h"

namespace benchwatch::worker {

template <typename To, typename From>
BENCHWATCH_ANYWHERE To BitCast(From from) {
  static_assert(sizeof(To) == sizeof(From));
  return __builtin_bit_cast(To, from);
}

// Word `index` of the random data that `seed` stands for. It has no period within any buffer.
BENCHWATCH_ANYWHERE std::uint32_t RandomWord(std::uint64_t seed, std::uint64_t index) {
  std::uint64_t bits = (index + (seed << 40U) + 1) * 0x9E3779B97F4A7C15ULL;
  bits = (bits ^ (bits >> 32U)) * 0xD6E8FEB86659FD93ULL;
  return static_cast<std::uint32_t>((bits ^ (bits >> 29U)) >> 32U);
}

// The same as a number in [-1, 1). Inputs centred on zero keep a sum's error from growing with its
// length.
BENCHWATCH_ANYWHERE double RandomUnit(std::uint64_t seed, std::uint64_t index) {
  return RandomWord(seed, index) * 0x1p-31 - 1;
}

// The 16-bit types, as their bits.
enum class F16 : std::uint16_t {};
enum class Bf16 : std::uint16_t {};

// To the type in which sums of an element type are formed.
BENCHWATCH_ANYWHERE double Widen(double value) { return value; }
BENCHWATCH_ANYWHERE float Widen(float value) { return value; }
BENCHWATCH_ANYWHERE float Widen(Bf16 value) {
  return BitCast<float>(static_cast<std::uint32_t>(value) << 16U);
}
BENCHWATCH_ANYWHERE float Widen(F16 value) {
  const auto bits = static_cast<std::uint32_t>(value);
  const std::uint32_t size = bits & 0x7FFFU;
  float wide = static_cast<float>(size) * 0x1p-24F;  // Right if it is subnormal.
  if (size >= 0x0400U)
    wide = BitCast<float>((size << 13U) + (size >= 0x7C00U ? 0x70000000U : 0x38000000U));
  return (bits & 0x8000U) != 0 ? -wide : wide;
}

template <typename Element>
using Accumulator = decltype(Widen(Element()));

// Drops the lowest `count` bits, rounding to the nearest and then to even.
BENCHWATCH_ANYWHERE std::uint32_t RoundOff(std::uint32_t bits, unsigned count) {
  return (bits + (1U << (count - 1)) - 1 + ((bits >> count) & 1U)) >> count;
}

// From an Accumulator that is a number.
template <typename Element>
BENCHWATCH_ANYWHERE Element Narrow(Accumulator<Element> value) {
  return value;
}
template <>
BENCHWATCH_ANYWHERE Bf16 Narrow<Bf16>(float value) {
  return static_cast<Bf16>(RoundOff(BitCast<std::uint32_t>(value), 16));
}
template <>
BENCHWATCH_ANYWHERE F16 Narrow<F16>(float value) {
  const float size = fabsf(value);
  std::uint32_t bits = 0x7C00U;
  if (size < 65520.0F) bits = RoundOff(BitCast<std::uint32_t>(size) - 0x38000000U, 13);
  if (size < 0x1p-14F) bits = static_cast<std::uint32_t>(rintf(size * 0x1p24F));
  return static_cast<F16>(bits | ((BitCast<std::uint32_t>(value) >> 16U) & 0x8000U));
}

// Calls `use` with a value of the C++ type for `type`.
template <typename Use>
auto WithElement(ElementType type, Use use) {
  if (type == ElementType::kF64) return use(0.0);
  if (type == ElementType::kF32) return use(0.0F);
  if (type == ElementType::kF16) return use(F16());
  return use(Bf16());
}

// The bad elements of a buffer. These are the types that devices can update atomically.
struct Tally {
  unsigned long long bad = 0;
  unsigned long long first_bad = ~0ULL;

  // In rising order of index.
  BENCHWATCH_ANYWHERE void Add(std::size_t index) {
    if (bad++ == 0) first_bad = index;
  }
};

}  // namespace benchwatch::worker
