#pragma once

// The geometry of a matrix product. Host code and GPU kernels both compile this file.

#include <cstddef>

#include "jobs/device/arithmetic.h"

namespace benchwatch::jobs::gemm {

enum class ElementType { kF64, kF32, kF16, kBf16 };

// How a matrix lies in its buffer: after `offset` elements come lines of `leading` elements, of
// which the first run() are data and the rest padding, and then `tail` more.
struct MatrixLayout {
  int rows = 0;
  int columns = 0;
  bool lines_are_columns = true;
  std::size_t leading = 0;
  std::size_t offset = 0;
  std::size_t tail = 0;

  [[nodiscard]] BENCHWATCH_HOST_DEVICE std::size_t run() const {
    return lines_are_columns ? rows : columns;
  }
  [[nodiscard]] BENCHWATCH_HOST_DEVICE std::size_t lines() const {
    return lines_are_columns ? columns : rows;
  }
  [[nodiscard]] BENCHWATCH_HOST_DEVICE std::size_t length() const {
    return offset + lines() * leading + tail;
  }
  [[nodiscard]] BENCHWATCH_HOST_DEVICE std::size_t At(std::size_t row, std::size_t column) const {
    return offset + (lines_are_columns ? row + column * leading : row * leading + column);
  }
};

// C = alpha A B + beta C. A transposed or row-major matrix differs only in its layout.
struct GemmShape {
  ElementType type = ElementType::kF32;
  MatrixLayout a;
  MatrixLayout b;
  MatrixLayout c;
  double alpha = 1;
  double beta = 0;
};

inline std::size_t BytesOf(ElementType type) {
  if (type == ElementType::kF64) return 8;
  return type == ElementType::kF32 ? 4 : 2;
}

}  // namespace benchwatch::jobs::gemm
