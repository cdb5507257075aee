#pragma once

#include <set>
#include <string>

#include "agent/agent_state.h"
#include "agent/scheduling/plan.h"

namespace benchwatch::agent {

// When each job is due. A job that has never run, or whose settings have changed, is due at once,
// unless its timing spreads the first run. Missed runs are not made up for.
class Schedule {
 public:
  // With `run_now`, every job is due at once, whenever it last ran.
  Schedule(AgentState& state, bool run_now)
      : state_(state), records_(state.Load()), plan_(state.LoadPlan()), run_now_(run_now) {}

  // No later than `now` if the job is due.
  [[nodiscard]] JobState StateOf(const PlannedJob& job, TimePoint now) const;

  // `jitter_fraction`, from -1 to 1, shifts the next run. Jobs that start together with the same
  // fraction stay together, and so share a worker.
  void RecordRun(const PlannedJob& job, TimePoint start, double jitter_fraction);

  // Notes that the agent has exactly `jobs` from `time` on.
  void RecordPlan(const std::vector<PlannedJob>& jobs, TimePoint time);

  // Since when `job` has been due, if it is due now.
  [[nodiscard]] TimePoint DueSince(const PlannedJob& job, TimePoint now) const;

  // Whether the agent has had `job`, with these settings and on this device, ever since `time`.
  [[nodiscard]] bool HasBeenPlannedSince(const PlannedJob& job, TimePoint time) const;

 private:
  AgentState& state_;
  RunRecords records_;
  PlanTimes plan_;
  bool run_now_;
  std::set<std::string> run_since_start_;
};

}  // namespace benchwatch::agent
