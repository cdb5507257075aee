#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "agent/plan.h"

namespace benchwatch {

// When the extra runs that the daemon wants are due. Whatever it asks, they are spaced out and
// capped.
class ExtraRunPace {
 public:
  static constexpr std::size_t kMostInAnHour = 24;

  // Nothing if none is wanted of `job`, whose schedule is `state`.
  [[nodiscard]] std::optional<TimePoint> NextRun(const PlannedJob& job, const JobState& state,
                                                 std::span<const ExtraRunOrder> orders) const;

  void RecordRun(const PlannedJob& job, TimePoint start);

 private:
  // The latest starts, by job and device.
  std::map<std::pair<std::string, std::string>, std::vector<TimePoint>> starts_;
};

}  // namespace benchwatch
