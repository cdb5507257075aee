#include "agent/runner.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "core/base/random.h"
#include "core/base/text.h"
#include "core/model/host.h"
#include "core/model/pattern.h"
#include "core/model/wording/series_names.h"

namespace benchwatch::agent {
namespace {

using namespace std::chrono_literals;

// An older list of devices is renewed before jobs run, in case a card has come or gone.
constexpr Duration kProbeLifetime = 10min;
// A probe starts the GPU runtime, which is costly. So while no job may run, it waits this long.
constexpr Duration kProbeLifetimeWhileDeferred = 6h;
// The schedule is checked at least this often, in case the clock has jumped.
constexpr Duration kLongestSleep = 1min;
// A deferred job is tried again after this time. For busy devices the time doubles, up to a limit.
constexpr Duration kRecheck = 2s;
constexpr Duration kLongestRetry = 3min;
// A GPU's utilisation covers up to the last second.
constexpr Duration kUtilisationLag = 2s;
// A running job is charged to the budget this often, so that little is lost if the agent is killed.
constexpr Duration kChargePeriod = 5s;

Machine::Claim MergedClaim(const auto& slots) {
  Machine::Claim all;
  for (const auto* slot : slots) {
    all.cpus = all.cpus || slot->claim.cpus;
    all.network = all.network || slot->claim.network;
    AddNewGpus(slot->claim.gpus, all.gpus);
  }
  return all;
}

bool ClaimsVisibleGpus(const PlannedJob& job) { return job.assignment.job.claims().visible_gpus; }

// Jobs that run together give way together. The built-in jobs of one GPU always do, since they
// share a worker; any other job joins only those of its kind that need the same GPUs.
bool CanRunTogether(const auto& a, const auto& b) {
  if (a.source != b.source || a.one_off.group != b.one_off.group) return false;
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

// Whether a run of `a` that has started is also a run of `b`. Their intervals may differ.
bool HaveSameSettings(const PlannedJob& a, const PlannedJob& b) {
  const auto settings = [](const PlannedJob& planned) {
    const Job& job = planned.assignment.job;
    return std::tie(job.name, job.kind, job.settings, job.snapshot, planned.assignment.device.id,
                    planned.assignment.device_was_named, planned.timing.timeout);
  };
  return settings(a) == settings(b);
}

Task TaskOf(const auto& slot, bool may_fill_memory) {
  Task task{slot.job.assignment, slot.job.timing.timeout, slot.visible};
  if (!may_fill_memory) task.assignment.job = LeavingRoom(std::move(task.assignment.job));
  if (slot.would_lock_out_users) {
    task.assignment.device.problem =
        "a GPU is in exclusive-process mode, where our job would make a user's fail; install the "
        "Slurm prolog, or have the scheduler call `benchwatch hold`";
  }
  return task;
}

}  // namespace

Runner::Runner(AgentConfig config, Context context)
    : config_(std::move(config)), context_(std::move(context)) {
  context_.instructions.OnChange([this] { OnChange(); });
  for (JobSource* source : context_.sources) source->OnChange([this] { OnChange(); });
}

void Runner::OnChange() {
  timer_.Wake();
  if (!batch_) return;
  batch_->control.GiveWay(context_.instructions.WhyHeld());
  const Slot& slot = *batch_->slots[batch_->current];
  if (!slot.source) return;
  batch_->control.GiveWay(slot.source->WhyDisturbed(slot.one_off));
  if (slot.source->IsWithdrawn(slot.one_off)) batch_->control.stop.request_stop();
}

void Runner::Configure(AgentConfig config) {
  if (batch_ && config.host != config_.host) batch_->control.stop.request_stop();
  config_ = std::move(config);
  configured_ = context_.clock.Now();
  reloaded_ = true;
  budget_.SetPercent(config_.sharing.budget_percent);
  StopIfReconfigured();
  timer_.Wake();
}

void Runner::ConfigureJobs(std::vector<JobEntry> entries) {
  config_.jobs = std::move(entries);
  jobs_await_resume_ = context_.instructions.IsPaused();
  if (!jobs_await_resume_) Configure(config_);
}

Async<> Runner::Run(std::stop_token stop) {
  while (!stop.stop_requested()) {
    const Duration wait = co_await Step(stop);
    co_await timer_.Sleep(std::min(wait, kLongestSleep), stop);
  }
}

Async<Duration> Runner::Step(std::stop_token stop) {
  const bool saved = co_await context_.flush_results();
  if (!saved) co_return kRecheck;
  if (!context_.instructions.IsPaused() && std::exchange(jobs_await_resume_, false)) {
    Configure(config_);
  }
  if (std::exchange(reloaded_, false)) probed_.reset();
  context_.extra_runs.AdvanceTo(context_.clock.Now());
  FinishOneOffJobs();
  if (NeedsProbe()) co_await Probe(stop);
  if (stop.stop_requested()) co_return Duration();
  co_await PlanOneOffJobs(stop);
  if (std::ranges::any_of(slots_, &Slot::reserved)) co_return Publish();

  std::vector<Slot*> due = DueSlots();
  KeepAllowed(due);
  if (!due.empty()) co_await KeepThoseWithIdleDevices(due, stop);
  if (due.empty()) co_return Publish();

  // A stop, a reload or a hold may have come while the devices were being checked.
  if (stop.stop_requested() || reloaded_ || !context_.instructions.WhyHeld().empty()) {
    co_return Duration();
  }
  if (std::chrono::abs(context_.clock.Now() - *probed_) > kProbeLifetime) {
    co_await Probe(stop);
    co_return Duration();
  }
  KeepNextBatch(due);
  if (Slot& first = *due.front(); first.source) {
    if (first.source->IsWithdrawn(first.one_off)) co_return Duration();
    first.reserved = first.one_off.only_reserves;
    if (first.reserved) first.source->OnReserved(first.one_off);
    Publish();
    if (first.reserved) co_return Duration();
  }
  co_await RunBatch(due, stop);
  Publish();
  co_return Duration();
}

Async<bool> Runner::WaitUntilIdle(Duration timeout) {
  if (!batch_) co_return !context_.machine.HasStuckWorker();
  const std::stop_token ended = batch_->ended.get_token();
  co_await Sleep(timeout, ended);
  co_return ended.stop_requested() && !context_.machine.HasStuckWorker();
}

bool Runner::NeedsProbe() {
  // While a worker is stuck, a probe starts no other and reports the stuck one.
  const bool stuck = context_.machine.HasStuckWorker();
  const bool paused = context_.instructions.IsPaused();
  // Cards and drivers may have been changed during a pause.
  const bool resumed = std::exchange(was_paused_, paused) && !paused;
  if (stuck != std::exchange(had_stuck_worker_, stuck) || !probed_ || resumed) return true;
  if (paused) return false;  // A probe opens the GPUs.
  const Duration age = std::chrono::abs(context_.clock.Now() - *probed_);
  if (std::ranges::count(devices_, kUnknownGpus, &Device::id) > 0) return age > kProbeLifetime;
  const bool all_work = std::ranges::all_of(devices_, &Device::usable);
  return age > (all_work ? kProbeLifetimeWhileDeferred : kProbeLifetime) && !DueSlots().empty();
}

Async<> Runner::Probe(std::stop_token stop) {
  const std::vector<Device> all = co_await context_.machine.Probe(stop);
  if (stop.stop_requested()) co_return;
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
  const bool has_new_config = !probed_;
  probed_ = context_.clock.Now();
  const bool has_changed = found != std::exchange(devices_, found) || has_new_config;
  // New jobs count as planned since the config was read, however long the probe has taken.
  if (has_changed) PlanJobs(has_new_config ? configured_ : *probed_);
  devices_with_ignored_ = all;
  co_await ClaimDevices(0, stop);
  if (has_changed) Publish();
  if (context_.on_probe) context_.on_probe(all, devices_);
}

void Runner::PlanJobs(TimePoint planned_at) {
  std::vector<PlannedJob> plan = Plan(config_.jobs, devices_);
  context_.schedule.RecordPlan(plan, planned_at);
  slots_.clear();
  taken_over_.clear();
  for (PlannedJob& job : plan) {
    const Job& work = job.assignment.job;
    for (const std::string& key : UnusedSettings(work, {job.assignment.device, devices_})) {
      context_.log.Warn(fmt::format("{} makes no difference to the job \"{}\"", key, work.name));
    }
    const auto owner = std::ranges::find_if(
        context_.sources, [&job](const JobSource* source) { return source->TakesOver(job); });
    if (owner == context_.sources.end()) {
      slots_.push_back({.job = std::move(job), .earliest_start = *probed_});
    } else {
      taken_over_[*owner].push_back(std::move(job));
    }
  }
}

Async<> Runner::ClaimDevices(std::size_t first_slot, std::stop_token stop) {
  const std::span<Slot> slots = std::span(slots_).subspan(first_slot);
  // GpuVisibility cannot wait for a worker, so a first pass only collects what it wants listed.
  std::map<TextMap, std::vector<Device>> lists;
  const auto look_up = [&lists](const TextMap& variables) { return lists[variables]; };
  GpuVisibility first_pass(devices_with_ignored_, devices_, look_up);
  for (const Slot& slot : slots) first_pass.For(slot.job.assignment);
  for (auto& list : lists) {
    list.second = co_await context_.machine.ListVisibleGpus(list.first, stop);
  }

  GpuVisibility visibility(devices_with_ignored_, devices_, look_up);
  for (Slot& slot : slots) {
    const Assignment& assignment = slot.job.assignment;
    slot.visible = visibility.For(assignment);
    slot.claim.gpus = GpusClaimedBy(assignment, slot.visible, devices_);
    slot.claim.cpus = ClaimsCpus(assignment, slot.claim.gpus);
    slot.claim.network = assignment.job.claims().partner;
  }
}

TimePoint Runner::NextRun(Slot& slot, TimePoint now) const {
  if (slot.source) return now;
  const JobState state = context_.schedule.StateOf(slot.job, now);
  const auto trigger = context_.instructions.LatestTrigger();
  slot.triggered = trigger && state.last_run < trigger->time && trigger->time <= now &&
                   MatchesGlob(trigger->jobs, state.name) &&
                   context_.schedule.HasBeenPlannedSince(slot.job, trigger->time);
  const auto extra_run =
      context_.extra_runs.NextRun(slot.job, state, context_.instructions.extra_runs());
  // An extra run goes first, or a job that is always due would never get one.
  slot.extra = !slot.triggered && extra_run && *extra_run <= now;
  return slot.triggered ? now : std::min(state.next_run, extra_run.value_or(state.next_run));
}

std::vector<Runner::Slot*> Runner::DueSlots() {
  const TimePoint now = context_.clock.Now();
  const bool retry_now = context_.instructions.TakeRetryRequest();
  std::vector<Slot*> due;
  for (Slot& slot : slots_) {
    if (retry_now || slot.retry_at - now > kLongestRetry) {
      slot.refusals = 0;
      slot.retry_at = now;
    }
    if (!slot.deferred.empty()) slot.earliest_start = now;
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
  std::string obstacle = context_.instructions.WhyHeld();
  if (obstacle.empty() && context_.machine.HasSlurmJob()) obstacle = "Slurm has a job here";
  if (context_.machine.HasStuckWorker()) obstacle = "a worker is stuck";
  std::erase_if(slots, [&](Slot* slot) {
    slot->deferred = obstacle;
    if (obstacle.empty() && context_.instructions.CurrentTurn()) {
      if (!BelongsToTurn(*slot)) slot->deferred = "it has had its turn";
    } else if (obstacle.empty() && !slot->triggered) {
      const bool has_time = std::ranges::all_of(PayersOf(*slot), [&](const std::string& device) {
        return budget_.HasTimeLeft(device, now);
      });
      slot->deferred = has_time ? WhyOutsideWindows(config_.sharing, now)
                                : "the budget of device time is used up";
    }
    return !slot->deferred.empty();
  });
}

Async<> Runner::KeepThoseWithIdleDevices(std::vector<Slot*>& slots, std::stop_token stop) {
  const Machine::Claim claim = MergedClaim(slots);
  const Machine::Usage usage = co_await context_.machine.ReadUsage(claim, stop);
  if (!usage.problem.empty()) probed_ = TimePoint();  // A new probe will say more about it.
  std::erase_if(slots, [&](Slot* slot) {
    std::string why = WhyInUse(*slot, usage);
    if (!why.empty()) Postpone(*slot, std::move(why));
    return !slot->deferred.empty();
  });
}

// The job that has waited longest goes first, so that each device gets its turn even where the gaps
// between users' jobs are short.
void Runner::KeepNextBatch(std::vector<Slot*>& slots) const {
  const TimePoint now = context_.clock.Now();
  const Slot* first = std::ranges::min(slots, {}, [&](const Slot* slot) {
    const bool is_scheduled = slot->source == nullptr;
    return std::tuple(slot->one_off.priority, is_scheduled,
                      context_.schedule.StateOf(slot->job, now).last_run);
  });
  std::erase_if(slots, [first](const Slot* slot) { return !CanRunTogether(*slot, *first); });
}

std::string Runner::WhyInUse(Slot& slot, const Machine::Usage& usage) {
  const auto unknown = std::ranges::find(slot.claim.gpus, kUnknownGpus, &Device::id);
  if (config_.sharing.check_idle && unknown != slot.claim.gpus.end()) return unknown->problem;
  const auto& [gpus, cpus, network] = slot.claim;
  if (std::string why = usage.allocations.WhyTaken(gpus, cpus, network); !why.empty()) return why;
  if (!slot.claim.gpus.empty() && !usage.problem.empty())
    return "cannot look at the GPU: " + usage.problem;
  const bool after_own_job = context_.clock.Now() - last_batch_end_ < kUtilisationLag;
  slot.would_lock_out_users = false;
  for (const GpuUse& gpu : usage.gpus) {
    if (std::ranges::count(slot.claim.gpus, gpu.device, &Device::id) == 0) continue;
    if (!gpu.known && !std::exchange(warned_of_unknown_use_, true)) {
      context_.log.Warn(
          fmt::format("the driver does not say who uses {}, so it is taken to be idle",
                      ShortDevice(gpu.device)));
    }
    slot.would_lock_out_users =
        slot.would_lock_out_users || (gpu.exclusive && !context_.instructions.HasRecentHold());
    const bool was_ours =
        after_own_job && std::ranges::count(last_batch_gpus_, gpu.device, &Device::id) > 0;
    if (std::string why = WhyBusy(config_.sharing, gpu, was_ours); !why.empty()) {
      return gpu.device == slot.job.assignment.device.id
                 ? why
                 : fmt::format("{}: {}", ShortDevice(gpu.device), why);
    }
  }
  return slot.claim.cpus ? WhyHostBusy(config_.sharing, usage.host_load_percent) : "";
}

void Runner::Postpone(Slot& slot, std::string why) {
  slot.deferred = std::move(why);
  // The backoff has no random part, so that a device's jobs stay together.
  const auto backoff_after = [](int refusals) { return kRecheck * (1 << std::min(refusals, 10)); };
  const Duration backoff = backoff_after(slot.refusals++);
  slot.retry_at =
      context_.clock.Now() + std::min({backoff, kLongestRetry, slot.job.timing.interval});
  if (backoff < kLongestRetry) return;
  // Jobs that have long been waiting are tried together, so that one worker looks at all GPUs.
  for (const Slot& other : slots_) {
    if (backoff_after(other.refusals) > 2 * kLongestRetry && other.retry_at > context_.clock.Now())
      slot.retry_at = std::min(slot.retry_at, other.retry_at);
  }
}

Async<> Runner::RunBatch(const std::vector<Slot*>& slots, std::stop_token stop) {
  std::vector<Task> tasks;
  tasks.reserve(slots.size());
  // A user's allocation in full memory fails before we can see that user, unless we are told first.
  const bool may_fill_memory =
      config_.sharing.whole_memory.value_or(context_.instructions.HasRecentProlog());
  for (const Slot* slot : slots) tasks.push_back(TaskOf(*slot, may_fill_memory));
  const Machine::Claim claim = MergedClaim(slots);

  const TimePoint start = context_.clock.Now();
  batch_ = Batch{slots, start, 2 * RandomFraction() - 1, start};
  batch_->last_result = start;
  RunControl& control = batch_->control;
  control.on_result = std::bind_front(&Runner::OnResult, this);
  control.progress.on_step = [this](std::size_t task) {
    batch_->current = task;
    StopIfReconfigured();
  };
  control.progress.on_listening = [this](int port) {
    if (JobSource* source = batch_->slots.front()->source) source->OnListening(port);
    Publish();
  };
  std::stop_source stop_batch = control.stop;
  const std::stop_callback on_stop(stop, [&stop_batch] { stop_batch.request_stop(); });
  for (JobSource* source : context_.sources) source->OnBatch(true);
  co_await RunWithHelper(context_.machine.Run(tasks, devices_, claim, control),
                         ChargePeriodically(stop_batch.get_token()), stop_batch);

  ChargeBudget();
  last_batch_end_ = context_.clock.Now();
  last_batch_gpus_ = claim.gpus;
  batch_->ended.request_stop();
  batch_.reset();
  for (JobSource* source : context_.sources) source->OnBatch(false);
}

// Stops the batch if a reload has changed or removed its current job, or ignores one of its GPUs.
void Runner::StopIfReconfigured() {
  if (!batch_ || !reloaded_) return;
  const Slot& slot = *batch_->slots[batch_->current];
  const bool is_planned =
      slot.source != nullptr ||
      std::ranges::any_of(
          Plan(config_.jobs, WithoutGpus(devices_, config_.ignored_gpus)),
          [&slot](const PlannedJob& job) { return HaveSameSettings(job, slot.job); });
  const std::vector<Device>& gpus = slot.claim.gpus;
  if (!is_planned || WithoutGpus(gpus, config_.ignored_gpus).size() < gpus.size()) {
    batch_->control.stop.request_stop();
  }
}

void Runner::OnResult(std::size_t task, Measurement result) {
  Slot& slot = *batch_->slots[task];
  result.job = slot.job.assignment.job.name;
  result.confirmation = slot.extra;
  if (result.outcome != Outcome::kOk) {
    context_.log.Warn(fmt::format("{} on {}: {}: {}", Label(result.key),
                                  ShortDevice(result.key.device), ToString(result.outcome),
                                  result.detail));
  }
  if (slot.source) return OnOneOffResult(task, std::move(result));
  const bool is_first = task >= std::exchange(batch_->recorded, task + 1);
  const bool disturbed = result.outcome == Outcome::kDisturbed;
  // These are saved in order: a crash in between can repeat a run, but never lose or not charge
  // one.
  if (is_first && !disturbed) ChargeBudget();
  context_.on_result(result);
  if (!is_first) return;
  if (disturbed) {
    for (Slot* waiting : std::span(batch_->slots).subspan(task)) Postpone(*waiting, result.detail);
    return;
  }
  slot.refusals = 0;
  slot.extra ? context_.extra_runs.RecordRun(slot.job, context_.clock.Now())
             : context_.schedule.RecordRun(slot.job, batch_->start, batch_->jitter_fraction);
}

Async<> Runner::ChargePeriodically(std::stop_token stop) {
  while (!stop.stop_requested()) {
    co_await Sleep(kChargePeriod, stop);
    if (!stop.stop_requested()) ChargeBudget();
  }
}

void Runner::ChargeBudget() {
  const TimePoint now = context_.clock.Now();
  const Duration time = now - std::exchange(batch_->charged_until, now);
  const Slot& slot = *batch_->slots.front();
  // A burn-in that a person has asked for would otherwise stop the scheduled jobs for days.
  if (slot.one_off.obeys_sharing) budget_.Spend(PayersOf(slot), time, now);
}

Duration Runner::Publish() {
  const TimePoint now = context_.clock.Now();
  Duration wait = Duration::max();
  const bool is_reserved = std::ranges::any_of(slots_, &Slot::reserved);
  AgentReport report{.devices = devices_, .ignored_gpus = ignored_gpus_, .labels = config_.labels};
  for (Slot& slot : slots_) {
    const TimePoint next = std::max(NextRun(slot, now), slot.retry_at);
    const bool is_held_up = is_reserved || !slot.deferred.empty();
    wait = std::min(wait, next <= now && is_held_up ? kRecheck : next - now);
    if (slot.source) continue;
    JobState& state = report.jobs.emplace_back(context_.schedule.StateOf(slot.job, now));
    state.deferred = slot.deferred;
    // Time in which the agent was down, or the job deferred, does not make it overdue.
    if (slot.deferred.empty()) {
      state.next_run = std::max(state.next_run, std::min(slot.earliest_start, now));
    } else if (!state.last_run) {
      state.next_run = *probed_;  // `now` would change the report at every step.
    }
  }
  const auto why_deferred = [this](const std::string& key) {
    const auto slot = std::ranges::find(slots_, key, [](const Slot& one) { return one.job.key; });
    return slot == slots_.end() ? "" : slot->deferred;
  };
  for (JobSource* source : context_.sources) source->AddToReport(report, why_deferred);
  context_.on_report(std::move(report));
  return wait;
}

}  // namespace benchwatch::agent
