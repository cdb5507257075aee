#pragma once

// The settings of a transfer that reach its kernels. GPU compilers read this file too.

#include <cstdint>

namespace benchwatch::jobs::transfer {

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

}  // namespace benchwatch::jobs::transfer
