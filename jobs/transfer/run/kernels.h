#pragma once

// A transfer as an executor sees it, the data that it moves, and its kernels. Host code and GPU
// kernels both compile this file.

#include "jobs/device/arithmetic.h"
#include "jobs/transfer/kernel_settings.h"

namespace benchwatch::jobs::transfer {

struct TransferWork {
  const float* sources[kMostBuffers] = {};
  float* destinations[kMostBuffers] = {};
  int source_count = 0;
  int destination_count = 0;
  std::size_t floats = 0;
  std::size_t block_floats = 0;  // The unit in which it is split.
  int sub_executors = 0;         // For a kernel, less than 1 means one for each tile of data.
};

// What a transfer without a source writes.
inline constexpr std::uint32_t kFillWord = 0x4B4B4B4B;

struct Slice {
  std::size_t begin;
  std::size_t end;
};

// Splits as TransferBench does: whole blocks, and any extra ones go to the last sub-executors.
BENCHWATCH_HOST_DEVICE Slice SliceOf(const TransferWork& work, std::size_t sub_executor) {
  const std::size_t blocks = (work.floats + work.block_floats - 1) / work.block_floats;
  const auto asked = static_cast<std::size_t>(work.sub_executors);
  const std::size_t used = asked < blocks ? asked : blocks;
  const std::size_t smaller = used - blocks % used;
  const auto start = [&](std::size_t index) {
    const std::size_t at =
        (index * (blocks / used) + (index > smaller ? index - smaller : 0)) * work.block_floats;
    return at < work.floats ? at : work.floats;
  };
  return {start(sub_executor), start(sub_executor + 1)};
}

// A random float of either sign, with a magnitude from 2 to 131072, so that sums are finite.
BENCHWATCH_HOST_DEVICE std::uint32_t RandomFloatBits(int source, std::size_t index) {
  return (RandomWord(source, index) & 0x87FFFFFFU) | 0x40000000U;
}

BENCHWATCH_HOST_DEVICE bool IsCompressible(const FillPattern& fill) {
  const int* percent = fill.zeroed_percent;
  return percent[0] + percent[1] + percent[2] + percent[3] > 0;
}

BENCHWATCH_HOST_DEVICE std::uint32_t CompressibleMask(const FillPattern& fill, std::size_t index) {
  constexpr std::uint64_t kLineSeed = 99;
  const int lot = static_cast<int>(RandomWord(kLineSeed, index / 16) % 100);
  const auto& shares = fill.zeroed_percent;
  if (lot < shares[0]) return 0x00FF00FFU;
  if (lot < shares[0] + shares[1]) return 0x0000FFFFU;
  if (lot < shares[0] + shares[1] + shares[2]) return index % 2 == 0 ? ~0U : 0;
  if (lot < shares[0] + shares[1] + shares[2] + shares[3]) return index % 16 < 8 ? ~0U : 0;
  return ~0U;
}

// Word `index` of source number `source`.
BENCHWATCH_HOST_DEVICE std::uint32_t SourceWord(const FillPattern& fill, int source,
                                                std::size_t index) {
  std::uint32_t word = 0;
  if (fill.length > 0) {
    for (unsigned byte = 0; byte < 4; ++byte) {
      word |= static_cast<std::uint32_t>(fill.bytes[(index * 4 + byte) % fill.length])
              << (8 * byte);
    }
    return word;
  }
  word = RandomFloatBits(source, index);
  return IsCompressible(fill) ? word & CompressibleMask(fill, index) : word;
}

// What a buffer must hold: the sum, in order, of `count` sources from `first` on.
struct Contents {
  FillPattern fill;
  int first = 0;
  int count = 1;

  [[nodiscard]] BENCHWATCH_HOST_DEVICE std::uint32_t Word(std::size_t index) const {
    if (count == 0) return kFillWord;
    std::uint32_t word = SourceWord(fill, first, index);
    for (int i = 1; i < count; ++i) {
      word = BitCast<std::uint32_t>(BitCast<float>(word) +
                                    BitCast<float>(SourceWord(fill, first + i, index)));
    }
    return word;
  }

  // Compares the bits, except that a sum of NaNs may be any NaN, since processors disagree on it.
  [[nodiscard]] BENCHWATCH_HOST_DEVICE bool Matches(std::uint32_t found, std::size_t index) const {
    const std::uint32_t word = Word(index);
    return found == word ||
           (count > 1 && (found << 1U) > 0xFF000000U && (word << 1U) > 0xFF000000U);
  }
};

// Does one part of a transfer on the calling thread.
void TransferSlice(const TransferWork& work, Slice slice);

// Which part of which transfer a block or a warp does, and when it did it, in ticks of any length.
struct SubExecutor {
  int transfer;
  int number;
  unsigned long long start;
  unsigned long long stop;
};

// The argument of the general GPU kernel. All of its pointers are to device memory.
struct TransferLaunch {
  const TransferWork* transfers;
  SubExecutor* table;  // Null if there is one transfer, whose parts need no looking up or timing.
  int sub_executors;
  KernelSettings settings;
  float* sink;  // Keeps the compiler from dropping the loads of a transfer that only reads.
};

// Does any number of transfers at the same time.
struct RunTransfers {
  static constexpr const char* kName = "LaunchRunTransfers1";
  void RunOnCpu() const;

  TransferLaunch launch;
  std::size_t transfer_count;
  int blocks;
};

// The commonest transfer, with fewer registers and no lookups: one source and one destination in
// whole, aligned words, whose sub-executors are blocks in a single team.
struct PlainCopy {
  static constexpr const char* kName = "LaunchPlainCopy1";
  void RunOnCpu() const;

  TransferWork work;
  KernelSettings settings;
  int warp_size;
};

// Writes `contents` to a buffer.
struct FillBuffer {
  static constexpr const char* kName = "LaunchFillBuffer1";
  void RunOnCpu() const;

  void* data;
  std::size_t words;
  Contents contents;
};

// Counts the words of a buffer that do not match `contents`.
struct CheckBuffer {
  static constexpr const char* kName = "LaunchCheckBuffer1";
  void RunOnCpu() const;

  const void* data;
  std::size_t words;
  Contents contents;
  Tally* tally;
};

}  // namespace benchwatch::jobs::transfer
