#include "jobs/transfer/run/lanes.h"

#include <algorithm>
#include <map>

namespace benchwatch::jobs::transfer {

LaneAssignment::LaneAssignment(const TransferTest& test, const TransferSettings& settings,
                               std::deque<TransferBuffers>& buffers, int searched_count,
                               DevicePool& pool)
    : test_(test), settings_(settings), buffers_(buffers), pool_(pool) {
  std::map<std::pair<int, std::size_t>, std::vector<std::size_t>> kernels;
  for (std::size_t i = 0; i < buffers.size(); ++i) {
    const Transfer& transfer = test.transfers[i];
    if (transfer.executor == Executor::kCpu) AddThreads(i);
    if (transfer.executor == Executor::kEngine) AddEngine(i);
    if (transfer.executor == Executor::kKernel)
      kernels[{transfer.executor_index, settings.single_stream ? 0 : i}].push_back(i);
  }
  for (const auto& [key, members] : kernels) AddKernel(members, searched_count);
}

std::vector<double> LaneAssignment::Rates(const std::vector<double>& lane_micros) const {
  std::vector<double> rates(buffers_.size() + 1);
  for (std::size_t lane = 0; lane < groups_.size(); ++lane) {
    const Group& group = groups_[lane];
    const std::vector<double> shares =
        group.kernel ? group.kernel->SharesOfTime() : std::vector{1.0};
    for (std::size_t i = 0; i < group.members.size(); ++i) {
      const double kilobytes = static_cast<double>(test_.transfers[group.members[i]].bytes) / 1e3;
      rates[group.members[i]] = kilobytes / (lane_micros[lane] * shares[i]);
      rates.back() += kilobytes / std::ranges::max(lane_micros);
    }
  }
  return rates;
}

void LaneAssignment::AddThreads(std::size_t member) {
  const TransferWork& work = buffers_[member].work();
  const std::vector<int>& chosen = settings_.sampling.cpus;
  groups_.push_back({{member}});
  lanes_.push_back({.work = [&work](int thread) { TransferSlice(work, SliceOf(work, thread)); },
                    .threads = work.sub_executors,
                    .cpus = chosen.empty()
                                ? pool_.UsableCpusOfNode(test_.transfers[member].executor_index)
                                : chosen});
}

void LaneAssignment::AddEngine(std::size_t member) {
  const TransferWork& work = buffers_[member].work();
  Queue* queue = AddGpuLane({member}, {}).queue.get();
  lanes_.back().work = [&work, queue](int /*thread*/) {
    queue->Copy(work.destinations[0], work.sources[0], work.floats * sizeof(float));
  };
}

void LaneAssignment::AddKernel(const std::vector<std::size_t>& members, int searched_count) {
  std::vector<TransferWork> works;
  for (const std::size_t member : members) {
    TransferWork& work = works.emplace_back(buffers_[member].work());
    if (work.sub_executors == kSearchedCount) work.sub_executors = searched_count;
  }
  Group& group = AddGpuLane(members, settings_.cu_mask);
  group.kernel = std::make_unique<TransferKernel>(*group.queue, works, test_.kernel);
  lanes_.back().work = [kernel = group.kernel.get()](int /*thread*/) { kernel->Launch(); };
}

LaneAssignment::Group& LaneAssignment::AddGpuLane(const std::vector<std::size_t>& members,
                                                  const std::vector<int>& cu_mask) {
  const Device& gpu = buffers_[members.front()].executor();
  groups_.push_back({members, pool_.NewQueue(gpu, cu_mask)});
  const bool needs_host = std::ranges::any_of(
      members, [this](std::size_t member) { return buffers_[member].needs_host(); });
  lanes_.push_back({.queue = groups_.back().queue.get(),
                    .backend = gpu.backend,
                    .gated = settings_.event_timing && !needs_host,
                    .cpus = settings_.sampling.cpus});
  return groups_.back();
}

}  // namespace benchwatch::jobs::transfer
