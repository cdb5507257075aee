#include "agent/worker/devices/cpu/cpu_backend.h"

#include <fmt/core.h>
#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <cmath>

#include "agent/worker/devices/cpu/cpu_gemm.h"
#include "agent/worker/devices/system_facts.h"

namespace benchwatch {

Memory CpuQueue::Allocate(MemoryKind /*kind*/, std::size_t bytes) {
  // Linux would grant more than it has, and then kill some process, perhaps a user's.
  if (const auto available = AvailableHostBytes(); available && bytes > *available) {
    throw Error({fmt::format("{} MiB of host memory are needed, and {} MiB are free", bytes >> 20U,
                             *available >> 20U),
                 "make the job smaller"});
  }
  void* data = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (data == MAP_FAILED) {
    throw Error(
        {fmt::format("cannot get {} MiB of host memory: {}", bytes >> 20U, SystemMessage(errno)),
         "make the job smaller"});
  }
  madvise(data, bytes, MADV_HUGEPAGE);
  std::memset(data, 0, bytes);
  return {data, [bytes](void* mapped) { munmap(mapped, bytes); }};
}

void CpuQueue::Copy(void* to, const void* from, std::size_t bytes) { std::memcpy(to, from, bytes); }

void CpuQueue::ReadBack(void* to_host, const void* from, std::size_t bytes) {
  std::memcpy(to_host, from, bytes);
}

void CpuQueue::Poison(void* data, std::size_t bytes) { std::memset(data, 0xFF, bytes); }

void CpuQueue::FillWords(void* data, std::size_t words, std::uint64_t seed) {
  auto* word = static_cast<std::uint32_t*>(data);
  for (std::size_t i = 0; i < words; ++i) word[i] = RandomWord(seed, i);
}

Tally CpuQueue::CheckWords(const void* data, std::size_t words, std::uint64_t seed) {
  const auto* word = static_cast<const std::uint32_t*>(data);
  Tally tally;
  for (std::size_t i = 0; i < words; ++i) {
    if (word[i] != RandomWord(seed, i) && tally.bad++ == 0) tally.first_bad = i;
  }
  return tally;
}

std::string CpuQueue::PrepareGemm() {
  if (!blas_) blas_ = OpenBlas::Load();
  return blas_ ? blas_->version() : "portable kernel";
}

void CpuQueue::FillMatrix(ElementType /*type*/, void* data, std::size_t count, std::uint64_t seed) {
  for (std::size_t i = 0; i < count; ++i) static_cast<float*>(data)[i] = RandomUnit(seed, i);
}

void CpuQueue::Gemm(const GemmShape& shape, const GemmBuffers& buffers) {
  blas_ ? blas_->Gemm(shape, buffers) : PortableGemm(shape, buffers);
}

void CpuQueue::ReferenceGemm(const GemmShape& shape, const GemmBuffers& buffers, ErrorBound bound) {
  CpuReferenceGemm(shape, buffers, bound);
}

Tally CpuQueue::CheckGemm(const GemmShape& shape, const GemmBuffers& buffers) {
  Tally tally;
  for (std::size_t i = 0; i < static_cast<std::size_t>(shape.m) * shape.n; ++i) {
    const float share = ErrorShare(static_cast<const float*>(buffers.c)[i], buffers.expected[i]);
    if (!(share <= 1) && tally.bad++ == 0) tally.first_bad = i;
    if (std::isfinite(share)) tally.worst_share = std::max(tally.worst_share, share);
  }
  return tally;
}

double CpuQueue::MicrosBetweenMarks() {
  return std::chrono::duration<double, std::micro>(end_ - start_).count();
}

std::vector<Device> CpuBackend::Devices() {
  return {{.id = std::string(kCpuDevice), .backend = "cpu", .model = CpuModel()}};
}

std::unique_ptr<Queue> CpuBackend::Open(const Device& /*device*/) {
  return std::make_unique<CpuQueue>();
}

}  // namespace benchwatch
