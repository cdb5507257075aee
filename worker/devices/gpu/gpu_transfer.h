#pragma once

#include "worker/devices/backend.h"

namespace benchwatch::worker {

// What Queue::Prepare returns on a GPU.
std::unique_ptr<TransferKernel> PrepareTransferKernel(Queue& queue, int warp_size,
                                                      std::vector<TransferWork> transfers,
                                                      const KernelSettings& settings);

}  // namespace benchwatch::worker
