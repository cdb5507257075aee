#include "agent/runner.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/random.h"
#include "core/base/text.h"
#include "core/model/pattern.h"
#include "core/model/wording.h"

namespace benchwatch {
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
    for (const Device& gpu : slot->claim.gpus) {
      if (std::ranges::count(all.gpus, gpu) == 0) all.gpus.push_back(gpu);
    }
  }
  return all;
}

}  // namespace

void Runner::Run(const std::stop_token& stop) {
  while (!stop.stop_requested()) context_.inbox.Wait(std::min(Step(stop), kLongestSleep), stop);
}

Duration Runner::Step(const std::stop_token& stop) {
  const bool was_blocked = std::exchange(blocked_, !context_.outbox.Flush());
  if (blocked_ != was_blocked) context_.on_result();
  if (blocked_) return kRecheck;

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
  std::erase_if(due, [first](const Slot* slot) {
    return slot->job.assignment.device.id != first->job.assignment.device.id;
  });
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
  probed_ = context_.clock.Now();
  if (found == devices_) return;

  devices_ = found;
  slots_.clear();
  for (PlannedJob& job : Plan(config_.jobs, devices_)) {
    const auto& [work, device] = job.assignment;
    for (const std::string& key : UnusedSettings(work, {device, devices_})) {
      context_.log.Warn(fmt::format("{} makes no difference to the job \"{}\"", key, work.name));
    }
    std::vector<Device> gpus = GpusUsedBy(job.assignment, devices_);
    const bool cpus = gpus.empty() && device.usable();
    slots_.push_back(
        {.job = std::move(job), .claim = {std::move(gpus), cpus}, .blameless_until = *probed_});
  }
  Publish();
}

TimePoint Runner::NextRun(Slot& slot, TimePoint now) const {
  const JobState state = context_.schedule.StateOf(slot.job, now);
  const auto trigger = context_.inbox.LatestTrigger();
  slot.triggered = trigger && state.last_run < trigger->time && trigger->time <= now &&
                   MatchesGlob(trigger->jobs, state.name);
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
      slot->deferred = budget_.HasTimeLeft(slot->job.assignment.device.id, now)
                           ? WhyOutsideWindows(config_.sharing, now)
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
  if (slot.claim.cpus) return WhyHostBusy(config_.sharing, use.host_load_percent);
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
  return "";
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
    Task& task = tasks.emplace_back(Task{slot->job.assignment, slot->job.timing.timeout});
    if (!slot->unwarned) continue;
    task.assignment.device.problem =
        "a GPU is in exclusive-process mode, where our job would make a user's fail; install the "
        "Slurm prolog, or have the scheduler call `benchwatch hold`";
  }
  if (!context_.inbox.BeginWork()) return;

  const TimePoint start = context_.clock.Now();
  const double luck = 2 * RandomFraction() - 1;
  std::size_t recorded = 0;
  context_.machine.Run(
      tasks, devices_, Merged(slots), [this] { return context_.inbox.WhyHeld(); },
      [&](std::size_t task, Measurement result) {
        Slot& slot = *slots[task];
        result.job = slot.job.assignment.job.name;
        result.confirmation = slot.extra;
        Keep(result);
        if (task < std::exchange(recorded, task + 1)) return;
        if (result.outcome != Outcome::kDisturbed) return RecordRun(slot, start, luck);
        for (Slot* waiting : std::span(slots).subspan(task)) Postpone(*waiting, result.detail);
      },
      stop);
  context_.inbox.EndWork();
  last_work_ = context_.clock.Now();
  budget_.Spend(slots.front()->job.assignment.device.id, std::max<Duration>(last_work_ - start, 0s),
                last_work_);
}

void Runner::RecordRun(Slot& slot, TimePoint start, double luck) {
  slot.refusals = 0;
  if (slot.extra) return extra_runs_.RecordRun(slot.job, context_.clock.Now());
  try {
    context_.schedule.RecordRun(slot.job, start, luck);
  } catch (const StoreError& error) {
    context_.log.Warn("cannot save the schedule: " + OneLine(error));
  }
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

}  // namespace benchwatch
