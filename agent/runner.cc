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
  while (!stop.stop_requested()) SleepFor(std::min(Step(stop), kLongestSleep), stop);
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
  const std::vector<Device> found =
      WithoutGpus(launcher_.Probe(kProbeTimeout, stop), config_.ignored_gpus);
  if (stop.stop_requested()) return;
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

std::vector<PlannedJob> Runner::DueJobs() const {
  const TimePoint now = clock_.Now();
  std::vector<PlannedJob> due;
  std::ranges::copy_if(plan_, std::back_inserter(due), [&](const PlannedJob& job) {
    return schedule_.StateOf(job, now).next_run <= now;
  });
  return due;
}

void Runner::RunJobs(const std::vector<PlannedJob>& jobs, const std::stop_token& stop) {
  std::vector<Task> tasks;
  tasks.reserve(jobs.size());
  for (const PlannedJob& job : jobs) tasks.push_back({job.assignment, job.timing.timeout});
  const TimePoint start = clock_.Now();
  const double luck = 2 * RandomFraction() - 1;
  std::size_t recorded = 0;
  launcher_.Run(
      tasks, devices_,
      [&](std::size_t task, const Measurement& result) {
        Keep(result, stop);
        if (task < recorded) return;
        recorded = task + 1;
        try {
          schedule_.RecordRun(jobs[task], start, luck);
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
  std::vector<JobState> states;
  for (const PlannedJob& job : plan_) {
    states.push_back(schedule_.StateOf(job, now));
    wait = std::min(wait, states.back().next_run - now);
  }
  uplink_.Publish(devices_, std::move(states));
  return wait;
}

}  // namespace benchwatch
