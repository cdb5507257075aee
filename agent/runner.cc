#include "agent/runner.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/random.h"
#include "core/model/wording.h"

namespace benchwatch {
namespace {

using namespace std::chrono_literals;

// An older list of devices is renewed before jobs run, in case a card has come or gone.
constexpr Duration kProbeLifetime = 10min;

// The schedule is looked at this often, in case the clock has jumped.
constexpr Duration kLongestSleep = 1min;

}  // namespace

void Runner::Run(const std::stop_token& stop) {
  while (!stop.stop_requested()) inbox_.Wait(std::min(Step(stop), kLongestSleep), stop);
}

Duration Runner::Step(const std::stop_token& stop) {
  if (!probed_ ||
      (std::chrono::abs(clock_.Now() - *probed_) > kProbeLifetime && !DueJobs().empty())) {
    Probe(stop);
  }
  RunJobs(DueJobs(), stop);
  return Publish();
}

void Runner::Probe(const std::stop_token& stop) {
  const std::vector<Device> all = launcher_.Probe(kProbeTimeout, stop);
  if (stop.stop_requested()) return;
  const std::vector<Device> found = WithoutGpus(all, config_.ignored_gpus);
  ignored_gpus_.clear();
  for (const Device& device : all) {
    if (std::ranges::count(found, device.id, &Device::id) == 0) ignored_gpus_.push_back(device.id);
  }
  for (const Device& device : found) {
    if (std::ranges::find(devices_, device) != devices_.end()) continue;
    device.usable() ? log_.Info("found " + DescribeDevice(device))
                    : log_.Warn(DescribeDevice(device));
  }
  probed_ = clock_.Now();
  if (found == devices_) return;
  devices_ = found;
  plan_ = Plan(config_.jobs, devices_);
  for (const auto& [assignment, timing] : plan_) {
    for (const std::string& key : UnusedSettings(assignment.job, {assignment.device, devices_})) {
      log_.Warn(fmt::format("{} makes no difference to the job \"{}\"", key, assignment.job.name));
    }
  }
  Publish();
}

std::vector<Runner::DueJob> Runner::DueJobs() const {
  const TimePoint now = clock_.Now();
  const Orders orders = inbox_.Get();
  std::vector<DueJob> due;
  for (const PlannedJob& job : plan_) {
    const JobState state = schedule_.StateOf(job, now);
    const auto extra_run = extra_runs_.NextRun(job, state, orders.extra_runs);
    // An extra run goes first, or a job that is always due would never get one.
    const bool extra = extra_run && *extra_run <= now;
    if (extra || state.next_run <= now) due.push_back({&job, extra});
  }
  return due;
}

void Runner::RunJobs(const std::vector<DueJob>& jobs, const std::stop_token& stop) {
  std::vector<Task> tasks;
  tasks.reserve(jobs.size());
  for (const auto& [job, extra] : jobs) tasks.push_back({job->assignment, job->timing.timeout});

  const TimePoint start = clock_.Now();
  const double luck = 2 * RandomFraction() - 1;
  std::size_t recorded = 0;
  launcher_.Run(
      tasks, devices_,
      [&](std::size_t task, Measurement result) {
        const auto& [job, extra] = jobs[task];
        result.job = job->assignment.job.name;
        result.confirmation = extra;
        Keep(result, stop);
        if (task < recorded) return;
        recorded = task + 1;
        if (extra) return extra_runs_.RecordRun(*job, clock_.Now());
        try {
          schedule_.RecordRun(*job, start, luck);
        } catch (const StoreError& error) {
          log_.Warn("cannot save the schedule: " + OneLine(error));
        }
      },
      stop);
}

void Runner::Keep(const Measurement& result, const std::stop_token& stop) {
  if (result.outcome != Outcome::kOk) {
    log_.Warn(fmt::format("{} on {}: {}: {}", Label(result.key), ShortDevice(result.key.device),
                          ToString(result.outcome), result.detail));
  }
  do {
    try {
      outbox_.Append(result);
      uplink_.Wake();
      return;
    } catch (const StoreError& error) {
      log_.Warn("nothing more is measured until the outbox can be written: " + OneLine(error));
      SleepFor(30s, stop);
    }
  } while (!stop.stop_requested());
}

Duration Runner::Publish() {
  const TimePoint now = clock_.Now();
  Duration wait = Duration::max();
  const Orders orders = inbox_.Get();
  AgentReport report{.devices = devices_, .ignored_gpus = ignored_gpus_};
  for (const PlannedJob& job : plan_) {
    JobState& state = report.jobs.emplace_back(schedule_.StateOf(job, now));
    const auto extra_run = extra_runs_.NextRun(job, state, orders.extra_runs);
    wait = std::min({wait, state.next_run - now, extra_run.value_or(state.next_run) - now});
    // What fell due while the agent was not running is not its delay.
    state.next_run = std::max(state.next_run, std::min(started_, now));
  }
  uplink_.Publish(std::move(report));
  return wait;
}

}  // namespace benchwatch
