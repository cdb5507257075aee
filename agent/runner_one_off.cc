// The part of Runner that concerns the one-off jobs of its sources.

#include <algorithm>
#include <span>
#include <utility>

#include "agent/runner.h"

namespace benchwatch::agent {

// This comes after the results are on disk, so that no report says that a job is done before the
// outbox holds them.
void Runner::FinishOneOffJobs() {
  for (const Slot& slot : slots_) {
    if (slot.took) slot.source->OnFinished(slot.one_off, *slot.took, slot.faulty);
  }
  std::erase_if(slots_, [](const Slot& slot) { return slot.took.has_value(); });
}

// Gives a slot to each one-off job that is ready, and takes it from any other.
Async<> Runner::PlanOneOffJobs(std::stop_token stop) {
  for (JobSource* source : context_.sources) {
    std::vector<OneOffJob> ready = source->Ready(devices_, taken_over_[source]);
    std::erase_if(slots_, [&](const Slot& slot) {
      const auto is_its_job = [&slot](const OneOffJob& one) {
        return one.job.key == slot.job.key && one.only_reserves == slot.one_off.only_reserves;
      };
      return slot.source == source && std::erase_if(ready, is_its_job) == 0;
    });
    const std::size_t first_new = slots_.size();
    for (const OneOffJob& one : ready) {
      slots_.push_back(
          {.job = one.job, .triggered = !one.obeys_sharing, .source = source, .one_off = one});
    }
    if (!ready.empty()) co_await ClaimDevices(first_new, stop);
  }
}

// Unlike a scheduled job, a one-off job runs again if any of its steps was disturbed.
void Runner::OnOneOffResult(std::size_t task, Measurement result) {
  Slot& slot = *batch_->slots[task];
  if (slot.source->OnResult(slot.one_off, result)) context_.on_result(result);
  const TimePoint now = context_.clock.Now();
  const Duration passed = std::chrono::abs(now - std::exchange(batch_->last_result, now));
  if (result.outcome == Outcome::kDisturbed) {
    slot.took.reset();
    for (Slot* waiting : std::span(batch_->slots).subspan(task)) Postpone(*waiting, result.detail);
    return;
  }
  slot.took = slot.took.value_or(Duration()) + passed;
  // Checks that may not use their GPU take no time, so a burn-in would repeat them without a pause.
  slot.faulty = slot.faulty || (result.outcome != Outcome::kOk &&
                                (result.outcome != Outcome::kSkipped || slot.would_lock_out_users));
}

}  // namespace benchwatch::agent
