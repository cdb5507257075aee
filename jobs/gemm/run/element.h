#pragma once

// The element types of a matrix, and conversions between them, for host code and GPU kernels.

#include <cmath>

#include "jobs/gemm/shape.h"

namespace benchwatch::jobs::gemm {

// The 16-bit types, as their bits.
enum class F16 : std::uint16_t {};
enum class Bf16 : std::uint16_t {};

// Widen converts an element to the type in which its sums are formed.
BENCHWATCH_HOST_DEVICE double Widen(double value) { return value; }
BENCHWATCH_HOST_DEVICE float Widen(float value) { return value; }
BENCHWATCH_HOST_DEVICE float Widen(Bf16 value) {
  return BitCast<float>(static_cast<std::uint32_t>(value) << 16U);
}
BENCHWATCH_HOST_DEVICE float Widen(F16 value) {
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
BENCHWATCH_HOST_DEVICE std::uint32_t RoundOff(std::uint32_t bits, unsigned count) {
  return (bits + (1U << (count - 1)) - 1 + ((bits >> count) & 1U)) >> count;
}

// Narrow rounds an Accumulator, which must not be NaN, to its element type.
template <typename Element>
BENCHWATCH_HOST_DEVICE Element Narrow(Accumulator<Element> value) {
  return value;
}
template <>
BENCHWATCH_HOST_DEVICE Bf16 Narrow<Bf16>(float value) {
  return static_cast<Bf16>(RoundOff(BitCast<std::uint32_t>(value), 16));
}
template <>
BENCHWATCH_HOST_DEVICE F16 Narrow<F16>(float value) {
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

}  // namespace benchwatch::jobs::gemm
