#pragma once

#include <optional>
#include <span>

#include "agent/agent_state.h"
#include "agent/scheduling/plan.h"

namespace benchwatch::agent {

// Decides when the extra runs that the daemon has asked for are due. They are spaced out and
// capped, also across restarts, whatever the daemon asks.
class ExtraRunLimiter {
 public:
  static constexpr std::size_t kMostInAnHour = 24;

  explicit ExtraRunLimiter(AgentState& state) : state_(state), starts_(state.LoadExtraRuns()) {}

  // Nothing if none is wanted of `job`, whose schedule is `state`.
  [[nodiscard]] std::optional<TimePoint> NextRun(const PlannedJob& job, const JobState& state,
                                                 std::span<const ExtraRunOrder> orders) const;

  void RecordRun(const PlannedJob& job, TimePoint start);

  // Forgets runs that are over an hour old. If the clock has been set back, runs that seem to lie
  // in the future count as made `now`.
  void AdvanceTo(TimePoint now);

 private:
  AgentState& state_;
  ExtraRunTimes starts_;
};

}  // namespace benchwatch::agent
