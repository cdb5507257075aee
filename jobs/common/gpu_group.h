#pragma once

#include <vector>

#include "core/model/host.h"

namespace benchwatch::jobs {

// The most GPUs among `devices` that can work together through NCCL or RCCL, in their order. They
// are usable and have one backend. None is a MIG instance, which those libraries do not support.
std::vector<Device> LargestGpuGroup(const std::vector<Device>& devices);

}  // namespace benchwatch::jobs
