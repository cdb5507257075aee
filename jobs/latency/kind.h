#pragma once

#include "jobs/common/sampling.h"

namespace benchwatch::jobs::latency {

// The time from launching the smallest kernel until the host knows that it has ended.
struct LatencySpec final : JobSpec {
  explicit LatencySpec(const Settings& settings);

  [[nodiscard]] Claims claims() const override { return {.devices = DeviceUse::kGpus}; }
  [[nodiscard]] std::vector<Step> Steps(const Site& site) const override;

  Sampling sampling;
};

}  // namespace benchwatch::jobs::latency
