#include "core/launch/launcher.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/random.h"

namespace benchwatch {
namespace {

// The devices that `worker` reports and, if it breaks down, an unusable one that says so.
std::vector<Device> ReadDevices(WorkerProcess& worker, Duration timeout,
                                const std::stop_token& stop) {
  worker.AllowTime(timeout);
  std::vector<Device> devices;
  while (const auto message = worker.Next(stop)) {
    if (message->device) devices.push_back(*message->device);
  }
  if (!worker.exited_well()) {
    devices.push_back({.id = std::string(kUnknownGpus),
                       .problem = "cannot look for GPUs: " + worker.breakdown().detail});
  }
  return devices;
}

}  // namespace

// One call of Run.
class Launcher::Round {
 public:
  Round(const Launcher& launcher, std::span<const Task> tasks, const std::vector<Device>& devices,
        const ResultSink& sink, std::stop_token stop,
        const std::function<std::string()>& why_stopped)
      : launcher_(launcher),
        tasks_(tasks),
        devices_(devices),
        sink_(sink),
        stop_(std::move(stop)),
        why_stopped_(why_stopped) {}

  bool Run() {
    for (const Task& task : tasks_) plans_.push_back(Prepare(task.assignment));
    while (next_ < tasks_.size() && !stop_.stop_requested()) {
      if (const auto& obstacle = plans_[next_].obstacle) {
        GiveUp(0, *obstacle);
      } else {
        RunWorker();
      }
    }
    return !refused_;
  }

 private:
  struct Plan {
    std::vector<Step> steps;
    std::optional<Breakdown> obstacle;  // Why no worker need be started.
  };

  Plan Prepare(const Assignment& assignment) {
    const Job& job = assignment.job;
    const Device& device = assignment.device;
    std::string obstacle = device.problem;
    try {
      if (device.usable()) return {Steps(job, {device, devices_})};
    } catch (const InputError& error) {
      obstacle = OneLine(error);
    }
    const Measurement stand_in{
        .key = {.benchmark = job.kind,
                .params = {{"job", job.name.empty() ? DefaultName(job) : job.name}},
                .device = device.id},
        .job = job.name};
    return {{{.results = {stand_in}}}, Breakdown{Outcome::kSkipped, obstacle}};
  }

  // Runs steps until the device changes or one of them breaks the worker.
  void RunWorker() {
    WorkOrder order{.device = tasks_[next_].assignment.device,
                    .devices = devices_,
                    .first_step = step_,
                    .visible = tasks_[next_].visible};
    std::size_t end = next_;
    do {
      order.jobs.push_back(tasks_[end++].assignment.job);
    } while (end < tasks_.size() &&
             CanShareWorker(tasks_[end - 1].assignment, tasks_[end].assignment) &&
             !plans_[end].obstacle);
    WorkerProcess worker(launcher_.CommandLine("run"), EncodeWorkOrder(order), launcher_.stuck());
    for (; next_ < end; NextStep()) {
      worker.AllowTime(tasks_[next_].timeout);
      for (std::size_t given = 0; given < Due().size();) {
        const auto message = worker.Next(stop_);
        if (stop_.stop_requested()) {
          const std::string why = why_stopped_ ? why_stopped_() : "";
          if (!why.empty()) GiveUp(given, {Outcome::kDisturbed, why});
          return;
        }
        if (!message) return GiveUp(given, worker.breakdown());
        const Measurement result = message->result.value_or(Measurement());
        if (const auto fault = FindFault(result)) {
          return GiveUp(given,
                        {Outcome::kFailed, "the worker's result is unusable: " + fault->cause});
        }
        Give(result);
        if (!message->unplanned) ++given;
      }
    }
    worker.Dismiss(stop_);
  }

  [[nodiscard]] const std::vector<Measurement>& Due() const {
    return plans_[next_].steps[step_].results;
  }

  void NextStep() {
    if (++step_ < plans_[next_].steps.size()) return;
    step_ = 0;
    ++next_;
  }

  // Ends the current step, of whose results only `given` have come.
  void GiveUp(std::size_t given, const Breakdown& breakdown) {
    refused_ = refused_ ||
               (breakdown.outcome == Outcome::kSkipped && tasks_[next_].assignment.device.usable());
    for (Measurement result : std::span(Due()).subspan(given)) {
      result.outcome = breakdown.outcome;
      result.detail = breakdown.detail;
      Give(result);
    }
    NextStep();
  }

  void Give(Measurement result) {
    if (result.id.empty()) result.id = RandomId();
    result.time = launcher_.clock_.Now();
    result.key.host = launcher_.options_.host;
    result.run = run_;
    result.command = CommandFor(tasks_[next_].assignment);
    sink_(next_, result);
  }

  const Launcher& launcher_;
  std::span<const Task> tasks_;
  const std::vector<Device>& devices_;
  const ResultSink& sink_;
  std::stop_token stop_;
  const std::function<std::string()>& why_stopped_;
  std::string run_ = RandomId().substr(0, 10);
  std::vector<Plan> plans_;  // One for each task.
  std::size_t next_ = 0;
  std::size_t step_ = 0;
  bool refused_ = false;
};

std::vector<Device> Launcher::Probe(Duration timeout, const std::stop_token& stop) const {
  WorkerProcess worker(CommandLine("probe"), "", stuck());
  std::vector<Device> devices = ReadDevices(worker, timeout, stop);
  if (std::ranges::all_of(devices, &Device::is_gpu)) {
    devices.insert(devices.begin(), {.id = std::string(kCpuDevice), .backend = "cpu"});
  }
  return devices;
}

std::vector<Device> Launcher::ListVisibleGpus(const TextMap& variables,
                                              const std::stop_token& stop) const {
  WorkerProcess worker(CommandLine("visible"),
                       EncodeWorkOrder({.visible = {.variables = variables}}), stuck());
  return ReadDevices(worker, kProbeTimeout, stop);
}

bool Launcher::Run(std::span<const Task> tasks, const std::vector<Device>& devices,
                   const ResultSink& sink, const std::stop_token& stop,
                   const std::function<std::string()>& why_stopped) const {
  return Round(*this, tasks, devices, sink, stop, why_stopped).Run();
}

std::string Launcher::WatchGpus(const std::vector<Device>& gpus,
                                const std::function<bool(const std::vector<GpuUse>&)>& sink,
                                const std::stop_token& stop) const {
  WorkerProcess worker(CommandLine("watch"), EncodeWorkOrder({.devices = gpus}), stuck());
  while (true) {
    worker.AllowTime(kProbeTimeout);
    const auto message = worker.Next(stop);
    if (!message) return stop.stop_requested() ? "" : worker.breakdown().detail;
    if (message->use && !sink(*message->use)) return "";
  }
}

std::vector<std::string> Launcher::CommandLine(const char* task) const {
  if (options_.user.empty()) return {options_.worker_program, task};
  return {options_.worker_program, task, "--user", options_.user};
}

}  // namespace benchwatch
