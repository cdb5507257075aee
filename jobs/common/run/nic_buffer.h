#pragma once

#include <memory>
#include <string>

#include "jobs/device/backend.h"
#include "jobs/device/nic_port.h"

namespace benchwatch::jobs {

// The value of kGpuMemory. It says "GPUDirect" only if no copy through the host is possible.
std::string DescribeGpuAccess(GpuAccess access, const std::string& transport);

// Memory that a port sends from or receives into. GPU memory that the port cannot take is staged:
// the port gets pinned host memory, and the calls below copy between the two.
class NicBuffer {
 public:
  // `queue` is that of the memory's device. Without an `owner`, the memory must outlive the port.
  NicBuffer(NicSpan span, std::shared_ptr<void> owner, Queue& queue, GpuAccess access,
            NicPort& port);

  [[nodiscard]] void* data() const { return span_.data; }
  [[nodiscard]] bool is_staged() const { return staging_ != nullptr; }
  // What the other end needs to read or write this buffer.
  [[nodiscard]] const std::string& key() const { return key_; }

  // What to give the port for a part of the buffer.
  [[nodiscard]] NicSpan Part(std::size_t offset, std::size_t bytes) const;

  // Call the first before the port reads a part, and the second after it has written one.
  void StageOut(std::size_t offset, std::size_t bytes);
  void StageIn(std::size_t offset, std::size_t bytes);

  // Overwrites the first `bytes`, so that a transfer which does nothing cannot pass.
  void Poison(std::uint8_t byte, std::size_t bytes);

 private:
  NicSpan span_;
  Queue& queue_;
  std::shared_ptr<void> staging_;
  std::string key_;
};

}  // namespace benchwatch::jobs
