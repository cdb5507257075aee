#pragma once

// The data of a collective, and its check. Host code and GPU kernels both compile this.
//
// An element of rank r's input is H(r + 1) - H(r), where H gives random whole numbers. The sum over
// n ranks is then H(n) - H(0), which costs no more to check for a thousand ranks than for two. The
// numbers are so small that f32 adds any of them exactly, in any order.

#include <cstddef>
#include <cstdint>

#include "jobs/device/arithmetic.h"

namespace benchwatch::jobs::collective {

// What a buffer should hold: parts of the ranks' inputs, or of their sum.
struct Contents {
  enum class Source { kOneRank, kEachRank, kSum };

  Source source;
  int rank;            // For kOneRank.
  std::size_t block;   // For kEachRank: how many elements come from each rank in turn.
  std::size_t offset;  // Where in the inputs the buffer, or each block, begins.
  int ranks;
  int round;  // Each round has other numbers, so that data left over from the last one is wrong.
};

BENCHWATCH_HOST_DEVICE float ElementOf(const Contents& contents, std::size_t index) {
  int first = contents.rank;
  if (contents.source == Contents::Source::kEachRank) {
    first = static_cast<int>(index / contents.block);
    index %= contents.block;
  }
  const bool is_sum = contents.source == Contents::Source::kSum;
  const std::uint64_t seed = static_cast<std::uint64_t>(contents.round % 256) << 16U;
  const std::uint64_t range = (1U << 24U) / static_cast<unsigned>(contents.ranks);
  const std::size_t place = contents.offset + index;
  const std::uint64_t high = RandomWord(seed + (is_sum ? contents.ranks : first + 1), place);
  const std::uint64_t low = RandomWord(seed + (is_sum ? 0 : first), place);
  return static_cast<float>(static_cast<int>(high * range >> 32U) -
                            static_cast<int>(low * range >> 32U));
}

struct FillContents {
  static constexpr const char* kName = "LaunchFillContents1";
  void RunOnCpu() const;

  float* data;
  std::size_t count;
  Contents contents;
};

// Adds the elements that differ from `contents` to `tally`.
struct CheckContents {
  static constexpr const char* kName = "LaunchCheckContents1";
  void RunOnCpu() const;

  const float* data;
  std::size_t count;
  Contents contents;
  Tally* tally;
};

}  // namespace benchwatch::jobs::collective
