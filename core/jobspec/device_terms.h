#pragma once

// The parts of a job that reach device code. GPU compilers read this file, so it keeps to C++17
// and includes nothing of ours.

#include <cstddef>
#include <cstdint>

#if defined(__CUDACC__) || defined(__HIP__)
#define BENCHWATCH_ANYWHERE __attribute__((host)) __attribute__((device)) inline
#else
#define BENCHWATCH_ANYWHERE inline
#endif

namespace benchwatch {

// Each has the letter that TransferBench gives it.
enum class MemoryKind : char {
  kPinned = 'C',
  kPinnedNearGpu = 'P',
  kCoherent = 'B',
  kNonCoherent = 'D',
  kUncachedHost = 'K',
  kPageable = 'H',
  kDevice = 'G',
  kFineGrained = 'F',
  kUncached = 'U',
  kManaged = 'M',
};

inline constexpr int kMostBuffers = 8;  // Sources of one transfer, and likewise destinations.
inline constexpr int kLongestPattern = 128;

// What the sources of a transfer hold: random floats, unless one of these says otherwise.
struct FillPattern {
  std::uint8_t bytes[kLongestPattern] = {};  // Repeated, if `length` is not 0.
  int length = 0;
  // The percentage of 64-byte lines that have the upper half of every 2, 4, 8 and 64 bytes zeroed.
  int zeroed_percent[4] = {};
};

enum class BlockOrder { kSequential, kInterleaved, kRandom };

// How a GPU kernel moves data.
struct KernelSettings {
  int block_size = 256;
  BlockOrder block_order = BlockOrder::kSequential;
  bool warp_sub_executors = false;  // Otherwise a sub-executor is a block.
  bool single_team = true;          // All stride over the whole buffer, rather than a slice each.
  int unroll = 4;
  int word_size = 4;     // Floats in one load or store.
  int wave_order = 0;    // The nesting of unroll, wave and block: UWC, UCW, WUC, WCU, CUW, CWU.
  int non_temporal = 0;  // Bit 0 for loads, bit 1 for stores.
};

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

  [[nodiscard]] BENCHWATCH_ANYWHERE std::size_t run() const {
    return lines_are_columns ? rows : columns;
  }
  [[nodiscard]] BENCHWATCH_ANYWHERE std::size_t lines() const {
    return lines_are_columns ? columns : rows;
  }
  [[nodiscard]] BENCHWATCH_ANYWHERE std::size_t length() const {
    return offset + lines() * leading + tail;
  }
  [[nodiscard]] BENCHWATCH_ANYWHERE std::size_t At(std::size_t row, std::size_t column) const {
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

}  // namespace benchwatch
