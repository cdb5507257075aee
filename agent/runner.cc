#include "agent/runner.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/random.h"
#include "core/base/text.h"
#include "core/model/pattern.h"
#include "core/model/wording.h"

namespace benchwatch::agent {
namespace {

using namespace std::chrono_literals;

// An older list of devices is renewed before jobs run, in case a card has come or gone.
constexpr Duration kProbeLifetime = 10min;
// The schedule is looked at this often, in case the clock has jumped.
constexpr Duration kLongestSleep = 1min;
// How often cheap obstacles are looked at again, and devices that were in use.
constexpr Duration kRecheck = 2s;
constexpr Duration kLongestRetry = 3min;
// A GPU's utilisation covers up to the last second.
constexpr Duration kAfterglow = 2s;

Machine::Claim Merged(const auto& slots) {
  Machine::Claim all;
  for (const auto* slot : slots) {
    all.cpus = all.cpus || slot->claim.cpus;
    AddNewGpus(slot->claim.gpus, all.gpus);
  }
  return all;
}

bool ClaimsVisibleGpus(const PlannedJob& job) { return job.assignment.job.claims().visible_gpus; }

// Jobs that run together give way together. The built-in jobs of one GPU always do, since they
// share a worker; any other job joins only those of its kind that need the same GPUs.
bool RunTogether(const auto& a, const auto& b) {
  const Device& device = a.job.assignment.device;
  if (device.id != b.job.assignment.device.id) return false;
  if (a.claim.gpus.empty() && b.claim.gpus.empty()) return true;
  if (ClaimsVisibleGpus(a.job) != ClaimsVisibleGpus(b.job)) return false;
  return (device.is_gpu() && !ClaimsVisibleGpus(a.job)) || a.claim.gpus == b.claim.gpus;
}

// The devices whose budgets pay for a job. A link is paid for by the GPU at its first end, and any
// other job by every device that it keeps to itself.
std::vector<std::string> PayersOf(const auto& slot) {
  const Device& own = slot.job.assignment.device;
  std::vector<std::string> payers{own.id};
  if (own.is_gpu() && !ClaimsVisibleGpus(slot.job)) return payers;
  for (const Device& gpu : slot.claim.gpus) {
    if (gpu.id != own.id) payers.push_back(gpu.id);
  }
  return payers;
}

// The agent goes on measuring if its schedule cannot be saved.
void SaveSchedule(const Log& log, const std::function<void()>& save) {
  try {
    save();
  } catch (const StoreError& error) {
    log.Warn("cannot save the schedule: " + OneLine(error));
  }
}

}  // namespace

void Runner::Run(const std::stop_token& stop) {
  while (!stop.stop_requested()) context_.inbox.Wait(std::min(Step(stop), kLongestSleep), stop);
}

Duration Runner::Step(const std::stop_token& stop) {
  const bool was_blocked = std::exchange(blocked_, !context_.outbox.Flush());
  if (blocked_ != was_blocked) context_.on_result();
  if (blocked_) return kRecheck;

  extra_runs_.AdvanceTo(context_.clock.Now());
  const bool stale = !probed_ || std::chrono::abs(context_.clock.Now() - *probed_) > kProbeLifetime;
  const bool blind = std::ranges::count(devices_, kUnknownGpus, &Device::id) > 0;
  // While a worker is stuck, a probe says so and starts none.
  const bool stuck = context_.machine.HasStuckWorker();
  if (!probed_ || stuck != std::exchange(was_stuck_, stuck) ||
      (stale && (blind || !DueSlots().empty()))) {
    Probe(stop);
  }

  std::vector<Slot*> due = DueSlots();
  KeepAllowed(due);
  KeepIdle(due, stop);
  if (due.empty() || stop.stop_requested()) return Publish();

  // Where gaps between users' jobs are short, each device gets its turn.
  const TimePoint now = context_.clock.Now();
  const Slot* first = std::ranges::min(due, {}, [&](const Slot* slot) {
    return context_.schedule.StateOf(slot->job, now).last_run;
  });
  std::erase_if(due, [first](const Slot* slot) { return !RunTogether(*slot, *first); });
  RunSlots(due, stop);
  const Duration wait = Publish();
  return context_.outbox.Flush() ? wait : Duration();
}

void Runner::Probe(const std::stop_token& stop) {
  const std::vector<Device> all = context_.machine.Probe(stop);
  if (stop.stop_requested()) return;
  const std::vector<Device> found = WithoutGpus(all, config_.ignored_gpus);
  ignored_gpus_.clear();
  for (const Device& device : all) {
    if (std::ranges::count(found, device.id, &Device::id) == 0) ignored_gpus_.push_back(device.id);
  }
  for (const Device& device : found) {
    if (std::ranges::find(devices_, device) != devices_.end()) continue;
    device.usable() ? context_.log.Info("found " + DescribeDevice(device))
                    : context_.log.Warn(DescribeDevice(device));
  }
  const bool is_first = !probed_;
  probed_ = context_.clock.Now();
  const bool has_changed = found != std::exchange(devices_, found);
  // The jobs have been ours since the config was read, however long the first probe has taken.
  if (has_changed) PlanJobs(is_first ? started_ : *probed_);
  ClaimDevices(all, stop);
  if (has_changed) Publish();
}

void Runner::PlanJobs(TimePoint planned_at) {
  std::vector<PlannedJob> plan = Plan(config_.jobs, devices_);
  SaveSchedule(context_.log, [&] { context_.schedule.RecordPlan(plan, planned_at); });
  slots_.clear();
  for (PlannedJob& job : plan) {
    const Job& work = job.assignment.job;
    for (const std::string& key : UnusedSettings(work, {job.assignment.device, devices_})) {
      context_.log.Warn(fmt::format("{} makes no difference to the job \"{}\"", key, work.name));
    }
    slots_.push_back({.job = std::move(job), .blameless_until = *probed_});
  }
}

void Runner::ClaimDevices(const std::vector<Device>& with_ignored, const std::stop_token& stop) {
  GpuVisibility visibility(with_ignored, devices_, [&](const TextMap& variables) {
    return context_.machine.ListVisibleGpus(variables, stop);
  });
  for (Slot& slot : slots_) {
    const Assignment& assignment = slot.job.assignment;
    slot.visible = visibility.For(assignment);
    slot.claim.gpus = GpusClaimedBy(assignment, slot.visible, devices_);
    slot.claim.cpus = ClaimsCpus(assignment, slot.claim.gpus);
  }
}

TimePoint Runner::NextRun(Slot& slot, TimePoint now) const {
  const JobState state = context_.schedule.StateOf(slot.job, now);
  const auto trigger = context_.inbox.LatestTrigger();
  slot.triggered = trigger && state.last_run < trigger->time && trigger->time <= now &&
                   MatchesGlob(trigger->jobs, state.name) &&
                   context_.schedule.HasBeenPlannedSince(slot.job, trigger->time);
  const auto extra_run = extra_runs_.NextRun(slot.job, state, context_.inbox.ExtraRuns());
  // An extra run goes first, or a job that is always due would never get one.
  slot.extra = !slot.triggered && extra_run && *extra_run <= now;
  return slot.triggered ? now : std::min(state.next_run, extra_run.value_or(state.next_run));
}

std::vector<Runner::Slot*> Runner::DueSlots() {
  const TimePoint now = context_.clock.Now();
  const bool nudged = context_.inbox.TakeNudge();
  std::vector<Slot*> due;
  for (Slot& slot : slots_) {
    if (nudged || slot.retry_at - now > kLongestRetry) {
      slot.refusals = 0;
      slot.retry_at = now;
    }
    if (!slot.deferred.empty()) slot.blameless_until = now;
    if (NextRun(slot, now) > now) {
      slot.deferred.clear();
    } else if (slot.retry_at <= now) {
      due.push_back(&slot);
    }
  }
  return due;
}

void Runner::KeepAllowed(std::vector<Slot*>& slots) {
  if (slots.empty()) return;
  const TimePoint now = context_.clock.Now();
  std::string obstacle = context_.inbox.WhyHeld();
  if (obstacle.empty() && context_.machine.HasSlurmJob()) obstacle = "Slurm has a job here";
  if (context_.machine.HasStuckWorker()) obstacle = "a worker is stuck";
  std::erase_if(slots, [&](Slot* slot) {
    slot->deferred = obstacle;
    if (obstacle.empty() && !slot->triggered) {
      const bool has_time = std::ranges::all_of(PayersOf(*slot), [&](const std::string& device) {
        return budget_.HasTimeLeft(device, now);
      });
      slot->deferred = has_time ? WhyOutsideWindows(config_.sharing, now)
                                : "the budget of device time is used up";
    }
    return !slot->deferred.empty();
  });
}

void Runner::KeepIdle(std::vector<Slot*>& slots, const std::stop_token& stop) {
  if (slots.empty()) return;
  const Machine::Use use = context_.machine.Look(Merged(slots), stop);
  if (!use.problem.empty()) probed_ = TimePoint();  // The next probe says more.
  std::erase_if(slots, [&](Slot* slot) {
    std::string why = WhyInUse(*slot, use);
    if (!why.empty()) Postpone(*slot, std::move(why));
    return !slot->deferred.empty();
  });
}

std::string Runner::WhyInUse(Slot& slot, const Machine::Use& use) {
  const auto unknown = std::ranges::find(slot.claim.gpus, kUnknownGpus, &Device::id);
  if (config_.sharing.check_idle && unknown != slot.claim.gpus.end()) return unknown->problem;
  if (!slot.claim.gpus.empty() && !use.problem.empty())
    return "cannot look at the GPU: " + use.problem;
  const bool just_ours = context_.clock.Now() - last_work_ < kAfterglow;
  slot.unwarned = false;
  for (const GpuUse& gpu : use.gpus) {
    if (std::ranges::count(slot.claim.gpus, gpu.device, &Device::id) == 0) continue;
    if (!gpu.known && !std::exchange(told_of_blindness_, true)) {
      context_.log.Warn(
          fmt::format("the driver does not say who uses {}, so it is taken to be idle",
                      ShortDevice(gpu.device)));
    }
    slot.unwarned = slot.unwarned || (gpu.exclusive && !context_.inbox.IsWarnedOfJobs());
    if (std::string why = WhyBusy(config_.sharing, gpu, just_ours); !why.empty()) {
      return gpu.device == slot.job.assignment.device.id
                 ? why
                 : fmt::format("{}: {}", ShortDevice(gpu.device), why);
    }
  }
  return slot.claim.cpus ? WhyHostBusy(config_.sharing, use.host_load_percent) : "";
}

void Runner::Postpone(Slot& slot, std::string why) {
  slot.deferred = std::move(why);
  // Without chance in it, so that a device's jobs stay together.
  const Duration backoff = kRecheck * (1 << std::min(slot.refusals++, 10));
  slot.retry_at =
      context_.clock.Now() + std::min({backoff, kLongestRetry, slot.job.timing.interval});
}

void Runner::RunSlots(const std::vector<Slot*>& slots, const std::stop_token& stop) {
  std::vector<Task> tasks;
  for (const Slot* slot : slots) {
    Task& task =
        tasks.emplace_back(Task{slot->job.assignment, slot->job.timing.timeout, slot->visible});
    if (!slot->unwarned) continue;
    task.assignment.device.problem =
        "a GPU is in exclusive-process mode, where our job would make a user's fail; install the "
        "Slurm prolog, or have the scheduler call `benchwatch hold`";
  }
  if (!context_.inbox.BeginWork()) return;

  const TimePoint start = context_.clock.Now();
  const double luck = 2 * RandomFraction() - 1;
  BudgetMeter meter(budget_, PayersOf(*slots.front()), context_.clock, context_.log);
  std::size_t recorded = 0;
  context_.machine.Run(
      tasks, devices_, Merged(slots), [this] { return context_.inbox.WhyHeld(); },
      [&](std::size_t task, Measurement result) {
        Slot& slot = *slots[task];
        result.job = slot.job.assignment.job.name;
        result.confirmation = slot.extra;
        const bool is_first = task >= std::exchange(recorded, task + 1);
        if (is_first && result.outcome != Outcome::kDisturbed) meter.Charge();
        Keep(result);
        if (!is_first) return;
        if (result.outcome != Outcome::kDisturbed) return RecordRun(slot, start, luck);
        for (Slot* waiting : std::span(slots).subspan(task)) Postpone(*waiting, result.detail);
      },
      stop);
  context_.inbox.EndWork();
  last_work_ = context_.clock.Now();
  meter.Charge();
}

void Runner::RecordRun(Slot& slot, TimePoint start, double luck) {
  slot.refusals = 0;
  SaveSchedule(context_.log, [&] {
    slot.extra ? extra_runs_.RecordRun(slot.job, context_.clock.Now())
               : context_.schedule.RecordRun(slot.job, start, luck);
  });
}

void Runner::Keep(const Measurement& result) {
  if (result.outcome != Outcome::kOk) {
    context_.log.Warn(fmt::format("{} on {}: {}: {}", Label(result.key),
                                  ShortDevice(result.key.device), ToString(result.outcome),
                                  result.detail));
  }
  context_.outbox.Append(result);
  context_.on_result();
}

Duration Runner::Publish() {
  const TimePoint now = context_.clock.Now();
  Duration wait = Duration::max();
  AgentReport report{.devices = devices_, .ignored_gpus = ignored_gpus_, .labels = config_.labels};
  for (Slot& slot : slots_) {
    const TimePoint next = std::max(NextRun(slot, now), slot.retry_at);
    wait = std::min(wait, next <= now && !slot.deferred.empty() ? kRecheck : next - now);
    JobState& state = report.jobs.emplace_back(context_.schedule.StateOf(slot.job, now));
    state.deferred = slot.deferred;
    // Time in which the agent was down, or the job deferred, does not make it overdue.
    if (slot.deferred.empty()) {
      state.next_run = std::max(state.next_run, std::min(slot.blameless_until, now));
    } else if (!state.last_run) {
      state.next_run = *probed_;  // Rather than now, which would be news at each look.
    }
  }
  context_.on_report(std::move(report));
  return wait;
}

}  // namespace benchwatch::agent
