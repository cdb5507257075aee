#include <algorithm>
#include <array>
#include <cstring>

#include "jobs/transfer/run/kernels.h"

namespace benchwatch::jobs::transfer {
namespace {

constexpr std::size_t kChunk = 1024;  // This many floats fit in the L1 cache.

// Reads `count` floats in a way that the compiler cannot optimise away.
void ReadOnly(const float* data, std::size_t count) {
  std::uint32_t mixed = 0;
  for (std::size_t i = 0; i < count; ++i) mixed ^= BitCast<std::uint32_t>(data[i]);
  asm volatile("" : : "r"(mixed));
}

}  // namespace

void TransferSlice(const TransferWork& work, Slice slice) {
  const auto write = [&work](const float* data, std::size_t at, std::size_t count) {
    for (int d = 0; d < work.destination_count; ++d)
      std::memcpy(work.destinations[d] + at, data, count * sizeof(float));
    if (work.destination_count == 0) ReadOnly(data, count);
  };
  const std::size_t floats = slice.end - slice.begin;
  if (work.source_count == 0) {
    for (int d = 0; d < work.destination_count; ++d) {
      std::memset(work.destinations[d] + slice.begin, kFillWord & 0xFFU, floats * sizeof(float));
    }
  } else if (work.source_count == 1 && work.destination_count <= 1) {
    write(work.sources[0] + slice.begin, slice.begin, floats);
  } else {
    std::array<float, kChunk> sums{};
    for (std::size_t at = slice.begin; at < slice.end; at += kChunk) {
      const std::size_t count = std::min(kChunk, slice.end - at);
      std::copy_n(work.sources[0] + at, count, sums.begin());
      for (int s = 1; s < work.source_count; ++s) {
        for (std::size_t i = 0; i < count; ++i) sums[i] += work.sources[s][at + i];
      }
      write(sums.data(), at, count);
    }
  }
}

void RunTransfers::RunOnCpu() const {
  for (std::size_t i = 0; i < transfer_count; ++i)
    TransferSlice(launch.transfers[i], {0, launch.transfers[i].floats});
}

void PlainCopy::RunOnCpu() const { TransferSlice(work, {0, work.floats}); }

void FillBuffer::RunOnCpu() const {
  const FillBuffer local = *this;  // So that the compiler knows that writing does not change it.
  for (std::size_t i = 0; i < local.words; ++i)
    static_cast<std::uint32_t*>(local.data)[i] = local.contents.Word(i);
}

void CheckBuffer::RunOnCpu() const {
  const auto* found = static_cast<const std::uint32_t*>(data);
  std::size_t i = 0;
  // This loop skips the correct words of the default contents several times faster.
  if (contents.count == 1 && contents.fill.length == 0 && !IsCompressible(contents.fill)) {
    while (i < words && found[i] == RandomFloatBits(contents.first, i)) ++i;
  }
  for (; i < words; ++i) {
    if (!contents.Matches(found[i], i)) tally->Add(i);
  }
}

}  // namespace benchwatch::jobs::transfer
