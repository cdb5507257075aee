#include "agent/scheduling/schedule.h"

#include <algorithm>
#include <utility>

#include "core/base/digest.h"

namespace benchwatch::agent {
namespace {

Duration Wait(const Timing& timing, const RunRecord& record) {
  if (record.runs < timing.learning_runs) {
    return std::min(timing.learning_interval, timing.interval);
  }
  const Duration jitter = timing.jitter.value_or(timing.interval / 10);
  return timing.interval + std::chrono::round<Duration>(jitter * record.jitter_fraction);
}

// The time of planning differs between hosts and is saved, so it can seed a delay that a restart
// keeps. The jobs of one device get the same delay, and so share a worker.
Duration FirstDelay(const PlannedJob& job, TimePoint planned) {
  const std::string digest =
      Sha256(std::to_string(ToMicros(planned)) + " " + job.assignment.device.id);
  const double fraction = std::stoi(digest.substr(0, 4), nullptr, 16) / 65536.0;
  const Duration least = std::min<Duration>(std::chrono::minutes(10), job.timing.interval);
  return least + std::chrono::round<Duration>((job.timing.interval - least) * fraction);
}

}  // namespace

JobState Schedule::StateOf(const PlannedJob& job, TimePoint now) const {
  JobState state{
      .name = job.assignment.job.name, .device = job.assignment.device.id, .next_run = now};
  const auto found = records_.find(job.key);
  if (found == records_.end()) {
    const auto planned = plan_.find(job.key);
    if (job.timing.spreads_first_run && !run_now_ && planned != plan_.end())
      state.next_run = std::min(planned->second, now) + FirstDelay(job, planned->second);
    return state;
  }
  const RunRecord& record = found->second;
  state.last_run = record.last_start;
  const bool clock_went_back = record.last_start > now;
  const bool forced = run_now_ && !run_since_start_.contains(found->first);
  if (!clock_went_back && !forced) state.next_run = record.last_start + Wait(job.timing, record);
  return state;
}

void Schedule::RecordRun(const PlannedJob& job, TimePoint start, double jitter_fraction) {
  const std::string key = job.key;
  RunRecord& record = records_[key];
  record = {record.runs + 1, start, jitter_fraction};
  run_since_start_.insert(key);
  state_.SaveLater("the schedule", [key, record](AgentState& state) { state.Save(key, record); });
}

void Schedule::RecordPlan(const std::vector<PlannedJob>& jobs, TimePoint time) {
  PlanTimes plan;
  for (const PlannedJob& job : jobs) {
    const auto known = plan_.find(job.key);
    plan[job.key] = known == plan_.end() ? time : std::min(known->second, time);
  }
  if (plan == std::exchange(plan_, plan)) return;
  state_.SaveLater("the schedule", [plan](AgentState& state) { state.SavePlan(plan); });
}

TimePoint Schedule::DueSince(const PlannedJob& job, TimePoint now) const {
  const JobState state = StateOf(job, now);
  const auto planned = plan_.find(job.key);
  const bool awaits_first_run = !state.last_run && planned != plan_.end();
  return std::min(awaits_first_run ? planned->second : state.next_run, now);
}

bool Schedule::HasBeenPlannedSince(const PlannedJob& job, TimePoint time) const {
  const auto found = plan_.find(job.key);
  return found != plan_.end() && found->second <= time;
}

}  // namespace benchwatch::agent
