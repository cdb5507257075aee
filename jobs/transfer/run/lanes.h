#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "jobs/transfer/run/buffers.h"
#include "jobs/transfer/run/transfer_kernel.h"

namespace benchwatch::jobs::transfer {

// Assigns the transfers of a test to lanes. None of them may be a NIC's.
class LaneAssignment {
 public:
  // `searched_count` stands in for sub-executor counts that are being searched for.
  LaneAssignment(const TransferTest& test, const TransferSettings& settings,
                 std::deque<TransferBuffers>& buffers, int searched_count, DevicePool& pool);

  [[nodiscard]] const std::vector<Lane>& lanes() const { return lanes_; }

  // Returns each transfer's rate in GB/s, and last their total over the time of the slowest.
  [[nodiscard]] std::vector<double> Rates(const std::vector<double>& lane_micros) const;

 private:
  // What one lane does.
  struct Group {
    std::vector<std::size_t> members;
    std::unique_ptr<Queue> queue;
    std::unique_ptr<TransferKernel> kernel;
  };

  void AddThreads(std::size_t member);
  void AddEngine(std::size_t member);
  void AddKernel(const std::vector<std::size_t>& members, int searched_count);
  Group& AddGpuLane(const std::vector<std::size_t>& members, const std::vector<int>& cu_mask);

  const TransferTest& test_;
  const TransferSettings& settings_;
  std::deque<TransferBuffers>& buffers_;
  DevicePool& pool_;
  std::vector<Group> groups_;
  std::vector<Lane> lanes_;
};

}  // namespace benchwatch::jobs::transfer
