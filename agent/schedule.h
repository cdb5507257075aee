#pragma once

#include <set>
#include <string>

#include "agent/agent_state.h"
#include "agent/plan.h"

namespace benchwatch::agent {

// When each job is due. A job that has never run, or whose settings have changed, is due at once.
// Missed runs are not made up for.
class Schedule {
 public:
  // With `run_now`, every job is due at once, whenever it last ran.
  Schedule(AgentState& memory, bool run_now)
      : memory_(memory), records_(memory.Load()), plan_(memory.LoadPlan()), run_now_(run_now) {}

  // No later than `now` if the job is due.
  [[nodiscard]] JobState StateOf(const PlannedJob& job, TimePoint now) const;

  // Jobs that start together with the same `luck` stay together, and so share a worker. Throws
  // StoreError if the run cannot be remembered for after a restart; it counts until then anyway.
  void RecordRun(const PlannedJob& job, TimePoint start, double luck);

  // Notes that the agent has exactly `jobs` from `time` on. Throws StoreError as RecordRun does.
  void RecordPlan(const std::vector<PlannedJob>& jobs, TimePoint time);

  // Whether the agent has had `job`, with these settings and on this device, ever since `time`.
  [[nodiscard]] bool HasBeenPlannedSince(const PlannedJob& job, TimePoint time) const;

 private:
  AgentState& memory_;
  RunRecords records_;
  PlanTimes plan_;
  bool run_now_;
  std::set<std::string> run_since_start_;
};

}  // namespace benchwatch::agent
