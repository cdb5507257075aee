#include "jobs/transfer/run/buffers.h"

#include <absl/cleanup/cleanup.h>
#include <fmt/core.h>
#include <numa.h>

#include <algorithm>

#include "jobs/transfer/validation.h"

namespace benchwatch::jobs::transfer {
namespace {

const Device& Cpu(const std::vector<Device>& devices) {
  return *std::ranges::find(devices, kCpuDevice, &Device::id);
}

}  // namespace

TransferBuffers::TransferBuffers(const Transfer& transfer, const TransferSettings& settings,
                                 const std::vector<Device>& devices, DevicePool& pool, int rank)
    : settings_(settings),
      devices_(devices),
      pool_(pool),
      executor_(transfer.executor == Executor::kCpu || IsNic(transfer.executor)
                    ? Cpu(devices)
                    : *FindGpu(devices, transfer.executor_index)),
      work_{.floats = transfer.bytes / sizeof(float),
            .block_floats = settings.block_bytes / sizeof(float),
            .sub_executors = transfer.sub_executors},
      sum_{settings.fill, 0, static_cast<int>(transfer.sources.size())} {
  for (const Buffer& buffer : transfer.sources) {
    if (buffer.rank != rank) continue;
    const Placed& source = sources_.emplace_back(Place(buffer));
    source.writer->Launch(
        FillBuffer{source.data, work_.floats, {settings.fill, work_.source_count}});
    source.writer->Finish();
    work_.sources[work_.source_count++] = source.data;
  }
  for (const Buffer& buffer : transfer.destinations) {
    if (buffer.rank != rank) continue;
    work_.destinations[work_.destination_count++] = destinations_.emplace_back(Place(buffer)).data;
  }
}

TransferBuffers::Placed TransferBuffers::Place(const Buffer& buffer) {
  const MemoryKind kind = buffer.kind;
  needs_host_ = needs_host_ || kind == MemoryKind::kPageable || kind == MemoryKind::kManaged;
  // Memory that only CPU threads use need not be pinned, and so needs no GPU.
  const bool is_plain =
      kind == MemoryKind::kPageable || (kind == MemoryKind::kPinned && !executor_.is_gpu());
  const Device* provider = &executor_;
  if (is_plain) {
    provider = &Cpu(devices_);
  } else if (IsOnGpu(kind) || !executor_.is_gpu()) {
    provider = FindGpu(devices_, IsIndexedByGpu(kind) ? buffer.index : 0);
  }
  if (IsOnGpu(kind) && std::ranges::count(executor_.peers, buffer.index) > 0) {
    pool_.QueueOf(executor_).EnablePeerAccess(provider->id);
  }

  // Until this returns, the pages that this thread first touches come from the buffer's NUMA node.
  const std::vector<int> nodes = IsIndexedByGpu(kind) ? FindGpu(devices_, buffer.index)->numa_nodes
                                                      : std::vector{buffer.index};
  const bool has_node = !nodes.empty() && numa_available() == 0;
  if (has_node) numa_set_preferred(nodes.front());
  const absl::Cleanup end_preference = [has_node] {
    if (has_node) numa_set_localalloc();
  };
  Queue& queue = pool_.QueueOf(*provider);
  Memory memory = queue.Allocate(kind, work_.floats * sizeof(float) + settings_.byte_offset);
  const std::size_t skipped_floats = settings_.byte_offset / sizeof(float);
  float* data = static_cast<float*>(memory.get()) + skipped_floats;
  // A GPU fills and checks the host memory that it uses, which leaves the CPU's caches alone.
  Queue* writer = IsOnGpu(kind) || executor_.is_gpu() ? &queue : &pool_.host();
  return {std::move(memory), data, writer, settings_.validate_direct ? &pool_.host() : writer};
}

void TransferBuffers::PoisonDestinations() {
  for (const Placed& destination : destinations_) {
    destination.writer->Set(destination.data, poison_byte(), work_.floats * sizeof(float));
    destination.writer->Finish();
  }
}

std::optional<std::string> TransferBuffers::FindFaultInSources() {
  for (int i = 0; i < work_.source_count; ++i) {
    if (auto fault = FindFault(sources_[i], {settings_.fill, i}, fmt::format("source {}", i)))
      return fault;
  }
  return std::nullopt;
}

std::optional<std::string> TransferBuffers::FindFaultInDestinations() {
  for (int i = 0; i < work_.destination_count; ++i) {
    if (auto fault = FindFault(destinations_[i], sum_, fmt::format("destination {}", i)))
      return fault;
  }
  return std::nullopt;
}

std::optional<std::string> TransferBuffers::FindFault(const Placed& buffer,
                                                      const Contents& contents,
                                                      const std::string& name) const {
  const Tally tally =
      buffer.checker->LaunchAndTally(CheckBuffer{buffer.data, work_.floats, contents});
  if (tally.bad == 0) return std::nullopt;
  std::uint32_t found = 0;
  buffer.checker->CopyNow(&found, buffer.data + tally.first_bad, sizeof(found));
  return fmt::format("{} of {} words of {} are wrong; at byte {} is {:#010x}, not {:#010x}",
                     tally.bad, work_.floats, name, tally.first_bad * sizeof(found), found,
                     contents.Word(tally.first_bad));
}

void RequireFreeMemory(const TransferTest& test, const TransferSettings& settings,
                       const std::vector<Device>& devices, DevicePool& pool, int rank) {
  for (const Device& device : devices) {
    const auto bytes = static_cast<std::size_t>(BytesOn(device, test, settings, rank));
    if (bytes > 0) pool.RequireFree(device, bytes, test.place);
  }
}

}  // namespace benchwatch::jobs::transfer
