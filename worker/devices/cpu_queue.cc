#include "worker/devices/cpu_queue.h"

#include <fmt/core.h>
#include <sys/mman.h>

#include <cerrno>

#include "core/base/error.h"
#include "worker/devices/system_facts.h"

namespace benchwatch::worker {

jobs::Memory CpuQueue::Allocate(jobs::MemoryKind /*kind*/, std::size_t bytes) {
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

}  // namespace benchwatch::worker
