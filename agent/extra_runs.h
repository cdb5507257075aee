#pragma once

#include <optional>
#include <span>

#include "agent/agent_state.h"
#include "agent/plan.h"

namespace benchwatch::agent {

// When the extra runs that the daemon wants are due. Whatever it asks, they are spaced out and
// capped, also across restarts.
class ExtraRunPace {
 public:
  static constexpr std::size_t kMostInAnHour = 24;

  explicit ExtraRunPace(AgentState& memory) : memory_(memory), starts_(memory.LoadExtraRuns()) {}

  // Nothing if none is wanted of `job`, whose schedule is `state`.
  [[nodiscard]] std::optional<TimePoint> NextRun(const PlannedJob& job, const JobState& state,
                                                 std::span<const ExtraRunOrder> orders) const;

  // Throws StoreError if the run cannot be remembered for after a restart; it counts until then
  // anyway.
  void RecordRun(const PlannedJob& job, TimePoint start);

  // Forgets runs that are over an hour old. If the clock has been set back, runs that seem to lie
  // in the future count as made `now`.
  void AdvanceTo(TimePoint now);

 private:
  AgentState& memory_;
  ExtraRunTimes starts_;
};

}  // namespace benchwatch::agent
