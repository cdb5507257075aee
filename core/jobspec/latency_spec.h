#pragma once

#include <string>
#include <vector>

#include "core/jobspec/sampling.h"

namespace benchwatch {

// The time from launching the smallest kernel until the host knows that it has ended.
struct LatencySpec {
  Sampling sampling;
};

std::vector<JobKey> LatencyKeys();
LatencySpec ReadLatencySpec(const Settings& settings, std::string& snapshot);
inline DeviceUse DeviceUseOf(const LatencySpec& /*spec*/) { return DeviceUse::kGpus; }
std::vector<Step> Steps(const LatencySpec& spec, const Site& site);

}  // namespace benchwatch
