#pragma once

#include <string>
#include <vector>

#include "core/model/hardware/device_counters.h"

namespace benchwatch::worker {

// The state, rate and error counts of every InfiniBand or RoCE port. `sysfs` is usually "/sys".
std::vector<DeviceCounters> ReadPorts(const std::string& sysfs);

}  // namespace benchwatch::worker
