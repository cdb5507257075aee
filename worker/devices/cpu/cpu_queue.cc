#include "worker/devices/cpu/cpu_queue.h"

#include <fmt/core.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>

#include "core/base/error.h"
#include "worker/devices/system_facts.h"

namespace benchwatch::worker {
namespace {

constexpr std::size_t kChunk = 1024;  // Floats: they stay in the first cache.

// Reads `count` floats, and leaves a trace so that the reads cannot be dropped.
void ReadOnly(const float* data, std::size_t count) {
  std::uint32_t mixed = 0;
  for (std::size_t i = 0; i < count; ++i) mixed ^= BitCast<std::uint32_t>(data[i]);
  asm volatile("" : : "r"(mixed));
}

class OneAfterAnother final : public TransferKernel {
 public:
  explicit OneAfterAnother(std::vector<TransferWork> transfers)
      : transfers_(std::move(transfers)) {}

  void Launch() override {
    for (const TransferWork& work : transfers_) TransferSlice(work, {0, work.floats});
  }
  std::vector<double> SharesOfTime() override { return std::vector<double>(transfers_.size(), 1); }

 private:
  std::vector<TransferWork> transfers_;
};

struct Alone {
  [[nodiscard]] int rank() const { return 0; }
  [[nodiscard]] int size() const { return 1; }
  bool Any(bool flag) const { return flag; }
};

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

Memory CpuQueue::Allocate(MemoryKind /*kind*/, std::size_t bytes) {
  void* data = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (data == MAP_FAILED) {
    throw Error(
        {fmt::format("cannot get {} MiB of host memory: {}", bytes >> 20U, SystemMessage(errno))});
  }
  madvise(data, bytes, MADV_HUGEPAGE);
  std::memset(data, 0, bytes);
  return {data, [bytes](void* mapped) { munmap(mapped, bytes); }};
}

std::size_t CpuQueue::FreeBytes() { return AvailableHostBytes().value_or(SIZE_MAX); }

void CpuQueue::Copy(void* to, const void* from, std::size_t bytes) { std::memcpy(to, from, bytes); }

void CpuQueue::Set(void* data, std::uint8_t byte, std::size_t bytes) {
  std::memset(data, byte, bytes);
}

void CpuQueue::Fill(void* data, std::size_t words, const Contents& contents) {
  const Contents local = contents;  // So that the compiler knows that writing does not change it.
  for (std::size_t i = 0; i < words; ++i) static_cast<std::uint32_t*>(data)[i] = local.Word(i);
}

Tally CpuQueue::Check(const void* data, std::size_t words, const Contents& contents) {
  const auto* found = static_cast<const std::uint32_t*>(data);
  std::size_t i = 0;
  // The usual contents, while they are right, take a fraction of the time this way.
  if (contents.count == 1 && contents.fill.length == 0 && !IsCompressible(contents.fill)) {
    while (i < words && found[i] == RandomFloatBits(contents.first, i)) ++i;
  }
  Tally tally;
  for (; i < words; ++i) {
    if (!contents.Matches(found[i], i)) tally.Add(i);
  }
  return tally;
}

std::unique_ptr<TransferKernel> CpuQueue::Prepare(const std::vector<TransferWork>& transfers,
                                                  const KernelSettings& /*settings*/) {
  return std::make_unique<OneAfterAnother>(transfers);
}

void CpuQueue::ShortestDistance(const DistanceWork& work) { SolveDistances(work, Alone()); }

double CpuQueue::MicrosBetweenMarks() {
  return std::chrono::duration<double, std::micro>(end_ - start_).count();
}

}  // namespace benchwatch::worker
