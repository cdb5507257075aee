#pragma once

#include <optional>
#include <vector>

#include "jobs/device/backend.h"
#include "jobs/transfer/run/kernels.h"

namespace benchwatch::jobs::transfer {

// One kernel that does some transfers at the same time, ready to be launched again and again.
class TransferKernel {
 public:
  // `queue` must outlive the kernel.
  TransferKernel(Queue& queue, std::vector<TransferWork> transfers, const KernelSettings& settings);

  void Launch() { plain_copy_ ? queue_.Launch(*plain_copy_) : queue_.Launch(general_); }

  // For each transfer, the part of the last finished launch during which it was running.
  std::vector<double> SharesOfTime();

 private:
  Queue& queue_;
  std::vector<Memory> memory_;
  std::vector<SubExecutor> table_;
  std::optional<PlainCopy> plain_copy_;  // If set, it is launched in place of `general_`.
  RunTransfers general_{};
};

}  // namespace benchwatch::jobs::transfer
