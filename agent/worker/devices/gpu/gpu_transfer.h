#pragma once

#include "agent/worker/devices/backend.h"

namespace benchwatch {

// What Queue::Prepare returns on a GPU.
std::unique_ptr<TransferKernel> PrepareTransferKernel(Queue& queue, int warp_size,
                                                      std::vector<TransferWork> transfers,
                                                      const KernelSettings& settings);

}  // namespace benchwatch
