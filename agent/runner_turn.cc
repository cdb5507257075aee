// The part of Runner that concerns turns, which are Slurm jobs that keep the node free for it.

#include <algorithm>

#include "agent/runner.h"

namespace benchwatch::agent {

std::optional<Duration> Runner::LongestWait() const {
  const TimePoint now = context_.clock.Now();
  std::optional<Duration> longest;
  for (const Slot& slot : slots_) {
    if (slot.deferred.empty()) continue;
    const Duration wait = now - context_.schedule.DueSince(slot.job, now);
    longest = std::max(longest.value_or(wait), wait);
  }
  return longest;
}

TurnProgress Runner::ProgressOfTurn() const {
  if (batch_ || !probed_) return {};
  TurnProgress progress{.finished = true};
  for (const Slot& slot : slots_) {
    if (!BelongsToTurn(slot)) continue;
    if (slot.deferred.empty()) return {};
    progress = {.obstacle = slot.deferred};
  }
  return progress;
}

// A one-off job has no schedule, so it counts as due and as never run.
bool Runner::BelongsToTurn(const Slot& slot) const {
  const Instructions::Turn* turn = context_.instructions.CurrentTurn();
  if (!turn) return false;
  const TimePoint now = context_.clock.Now();
  const JobState state = context_.schedule.StateOf(slot.job, now);
  return state.last_run < turn->start && (slot.triggered || state.next_run <= now);
}

}  // namespace benchwatch::agent
