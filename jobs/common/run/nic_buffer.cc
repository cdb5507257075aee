#include "jobs/common/run/nic_buffer.h"

#include <cstring>

namespace benchwatch::jobs {
namespace {

char* ByteAt(void* data, std::size_t offset) { return static_cast<char*>(data) + offset; }

}  // namespace

std::string DescribeGpuAccess(GpuAccess access, const std::string& transport) {
  if (access == GpuAccess::kNone) return "staged through the host by benchwatch";
  if (transport.find("tcp") != std::string::npos) return "staged through the host by UCX";
  return access == GpuAccess::kDirect ? "GPUDirect" : "left to UCX, which may stage it";
}

NicBuffer::NicBuffer(NicSpan span, std::shared_ptr<void> owner, Queue& queue, GpuAccess access,
                     NicPort& port)
    : span_(span), queue_(queue) {
  queue.Activate();
  if (span.on_gpu && access == GpuAccess::kNone)
    staging_ = queue.Allocate(MemoryKind::kPinned, span.bytes);
  using Both = std::pair<std::shared_ptr<void>, std::shared_ptr<void>>;
  key_ = port.Register(Part(0, span.bytes), std::make_shared<Both>(std::move(owner), staging_));
}

NicSpan NicBuffer::Part(std::size_t offset, std::size_t bytes) const {
  if (staging_) return {ByteAt(staging_.get(), offset), bytes};
  return {ByteAt(span_.data, offset), bytes, span_.on_gpu};
}

void NicBuffer::StageOut(std::size_t offset, std::size_t bytes) {
  if (staging_) queue_.CopyNow(ByteAt(staging_.get(), offset), ByteAt(span_.data, offset), bytes);
}

void NicBuffer::StageIn(std::size_t offset, std::size_t bytes) {
  if (staging_) queue_.CopyNow(ByteAt(span_.data, offset), ByteAt(staging_.get(), offset), bytes);
}

void NicBuffer::Poison(std::uint8_t byte, std::size_t bytes) {
  if (staging_) std::memset(staging_.get(), byte, bytes);
  queue_.Set(span_.data, byte, bytes);
  queue_.Finish();
}

}  // namespace benchwatch::jobs
