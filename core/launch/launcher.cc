#include "core/launch/launcher.h"

#include <algorithm>

#include "core/base/random.h"
#include "core/os/event_loop.h"

namespace benchwatch {
namespace {

// How long a worker that has done its work may take to release its device.
constexpr Duration kExitTimeout = std::chrono::seconds(10);

// For one card's counters. Without persistence mode, NVML first takes seconds to start each card.
constexpr Duration kCountersTimeout = std::chrono::seconds(45);

// The first device of each card.
std::vector<Device> CardsAmong(const std::vector<Device>& devices) {
  std::vector<Device> cards;
  for (const Device& device : devices) {
    if (!device.pci_address.empty() &&
        std::ranges::count(cards, device.pci_address, &Device::pci_address) == 0) {
      cards.push_back(device);
    }
  }
  return cards;
}

// The CUDA backend names that service in its remedy for error 802.
bool WaitsForFabric(const Device& device) {
  return device.problem.find("nvidia-fabricmanager") != std::string::npos;
}

struct TaskPlan {
  std::vector<Step> steps;
  std::optional<WorkerFailure> obstacle;  // Why the task cannot run, so that no worker is started.
};

TaskPlan PlanTask(const Assignment& assignment, const std::vector<Device>& devices) {
  const Job& job = assignment.job;
  const Device& device = assignment.device;
  std::string obstacle = device.problem;
  try {
    if (device.usable()) return {Steps(job, {device, devices})};
  } catch (const InputError& error) {
    obstacle = OneLine(error);
  }
  const Measurement placeholder{
      .key = {.benchmark = job.kind,
              .params = {{"job", job.name.empty() ? DefaultName(job) : job.name}},
              .device = device.id},
      .job = job.name};
  return {{{.results = {placeholder}}}, WorkerFailure{Outcome::kSkipped, obstacle}};
}

}  // namespace

// The state of one call of Launcher::Run.
class Launcher::TaskRunner {
 public:
  TaskRunner(const Launcher& launcher, std::span<const Task> tasks,
             const std::vector<Device>& devices, ResultSink sink, std::stop_token stop,
             const Progress& progress)
      : launcher_(launcher),
        tasks_(tasks),
        devices_(devices),
        sink_(std::move(sink)),
        stop_(std::move(stop)),
        progress_(progress) {
    for (const Task& task : tasks_) plans_.push_back(PlanTask(task.assignment, devices_));
  }

  Async<bool> Run() {
    while (task_ < tasks_.size() && MayStartStep()) {
      if (const auto& obstacle = plans_[task_].obstacle) {
        FailStep(0, *obstacle);
        NextStep();
      } else {
        co_await RunWorker();
      }
    }
    co_return !refused_;
  }

 private:
  bool MayStartStep() {
    progress_.on_step(task_);
    return !stop_.stop_requested();
  }

  // The order for the current task, and for the following ones that can share its worker.
  [[nodiscard]] WorkOrder NextOrder() const {
    WorkOrder order{.device = tasks_[task_].assignment.device,
                    .devices = devices_,
                    .jobs = {tasks_[task_].assignment.job},
                    .first_step = step_,
                    .visible = tasks_[task_].visible,
                    .timeout = tasks_[task_].timeout};
    for (std::size_t next = task_ + 1; next < tasks_.size() && !plans_[next].obstacle; ++next) {
      if (!CanShareWorker(tasks_[next - 1].assignment, tasks_[next].assignment)) break;
      order.jobs.push_back(tasks_[next].assignment.job);
    }
    return order;
  }

  Async<> RunWorker() {
    const WorkOrder order = NextOrder();
    const std::size_t end = task_ + order.jobs.size();
    WorkerProcess worker = launcher_.StartWorker("run", EncodeWorkOrder(order));
    bool healthy = true;
    while (healthy && task_ < end) {
      progress_.on_step(task_);
      healthy = co_await RunStep(worker);
      NextStep();
    }
    if (healthy) co_await worker.WaitForExit(kExitTimeout, stop_);
    co_await worker.Kill();
  }

  // Returns whether `worker` may go on with the next step.
  Async<bool> RunStep(WorkerProcess& worker) {
    worker.BeginStep(tasks_[task_].timeout);
    std::size_t given = 0;
    while (given < ExpectedResults().size()) {
      const std::optional<WorkerMessage> message = co_await worker.Next(stop_);
      if (message && message->provisional && !FaultOf(*message)) {
        wrong_answers_.insert(wrong_answers_.begin(), *message->result);
        continue;
      }
      if (stop_.stop_requested()) {
        const WorkerFailure disturbed{Outcome::kDisturbed, progress_.disturbance};
        FailStep(given, disturbed);
        co_return false;
      }
      if (message && message->listening_port) {
        progress_.on_listening(*message->listening_port);
        continue;
      }
      if (const auto failure = message ? FaultOf(*message) : worker.failure()) {
        FailStep(given, *failure);
        co_return false;
      }
      Deliver(*message->result);
      if (!message->unplanned) ++given;
    }
    co_return true;
  }

  static std::optional<WorkerFailure> FaultOf(const WorkerMessage& message) {
    const auto fault = FindFault(message.result.value_or(Measurement()));
    if (!fault) return std::nullopt;
    return WorkerFailure{Outcome::kFailed, "the worker's result is unusable: " + fault->cause};
  }

  [[nodiscard]] const std::vector<Measurement>& ExpectedResults() const {
    return plans_[task_].steps[step_].results;
  }

  void NextStep() {
    wrong_answers_.clear();
    if (++step_ < plans_[task_].steps.size()) return;
    step_ = 0;
    ++task_;
  }

  // Gives the current step's results, from position `given` on, the outcome of `failure`, unless
  // they are known to be wrong. A stop without a reason gives only those.
  void FailStep(std::size_t given, const WorkerFailure& failure) {
    refused_ = refused_ ||
               (failure.outcome == Outcome::kSkipped && tasks_[task_].assignment.device.usable());
    for (Measurement result : std::span(ExpectedResults()).subspan(given)) {
      const auto wrong = std::ranges::find(wrong_answers_, result.key, &Measurement::key);
      if (wrong != wrong_answers_.end()) {
        if (!failure.detail.empty()) wrong->detail += "; then it was cut short: " + failure.detail;
        Deliver(*wrong);
        continue;
      }
      if (failure.outcome == Outcome::kDisturbed && failure.detail.empty()) continue;
      result.outcome = failure.outcome;
      result.detail = failure.detail;
      Deliver(result);
    }
  }

  void Deliver(Measurement result) {
    if (result.id.empty()) result.id = RandomId();
    result.time = launcher_.clock_.Now();
    result.key.host = launcher_.options_.host;
    result.run = run_;
    result.command = ReproduceCommandFor(tasks_[task_].assignment);
    sink_(task_, result);
  }

  const Launcher& launcher_;
  std::span<const Task> tasks_;
  const std::vector<Device>& devices_;
  ResultSink sink_;
  std::stop_token stop_;
  const Progress& progress_;
  std::string run_ = RandomId().substr(0, 10);
  std::vector<TaskPlan> plans_;  // One for each task.
  std::size_t task_ = 0;
  std::size_t step_ = 0;
  std::vector<Measurement> wrong_answers_;  // Those that the current step has found, latest first.
  bool refused_ = false;
};

Async<bool> Launcher::Run(std::span<const Task> tasks, const std::vector<Device>& devices,
                          ResultSink sink, std::stop_token stop, const Progress* progress) const {
  const Progress ignored;
  TaskRunner runner(*this, tasks, devices, std::move(sink), std::move(stop),
                    progress != nullptr ? *progress : ignored);
  co_return co_await runner.Run();
}

Async<std::vector<Device>> Launcher::Probe(Duration timeout, std::stop_token stop) const {
  std::vector<Device> devices = co_await ListDevices("probe", std::string(), timeout, stop);
  const Device cpu{.id = std::string(kCpuDevice), .backend = "cpu"};
  if (std::ranges::all_of(devices, &Device::is_gpu)) devices.insert(devices.begin(), cpu);
  co_return devices;
}

Async<std::vector<Device>> Launcher::ProbeUntilReady(int most_probes, Duration pause,
                                                     std::stop_token stop) const {
  std::vector<Device> devices = co_await Probe(kProbeTimeout, stop);
  for (int done = 1; done < most_probes && std::ranges::any_of(devices, WaitsForFabric); ++done) {
    co_await Sleep(pause, stop);
    if (stop.stop_requested()) break;
    devices = co_await Probe(kProbeTimeout, stop);
  }
  co_return devices;
}

Async<std::vector<DeviceCounters>> Launcher::ReadCounters(const std::vector<Device>& devices,
                                                          std::stop_token stop, bool all) const {
  // A worker whose order names no device of its own would read every card on the bus.
  const WorkOrder order{.device = Device{.id = std::string(kCpuDevice)},
                        .devices = CardsAmong(devices)};
  WorkerProcess worker = StartWorker("counters", EncodeWorkOrder(order), all ? "--all" : nullptr);
  std::vector<DeviceCounters> cards;
  std::vector<DeviceCounters> ports;
  while (true) {
    worker.BeginStep(kCountersTimeout);
    std::optional<WorkerMessage> message = co_await worker.Next(stop);
    if (!message) break;
    if (!message->counters) continue;
    (message->counters->is_port ? ports : cards).push_back(std::move(*message->counters));
  }
  for (std::size_t unread = cards.size(); unread < order.devices.size(); ++unread) {
    cards.push_back({.device = order.devices[unread].id,
                     .pci_address = order.devices[unread].pci_address,
                     .problem = worker.failure().detail + "; look at the kernel's log"});
  }
  cards.insert(cards.end(), ports.begin(), ports.end());
  co_return cards;
}

Async<std::vector<Device>> Launcher::ListVisibleGpus(const TextMap& variables,
                                                     std::stop_token stop) const {
  return ListDevices("visible", EncodeWorkOrder({.visible = {.variables = variables}}),
                     kProbeTimeout, std::move(stop));
}

Async<std::vector<Device>> Launcher::ProbeNics(std::stop_token stop) const {
  return ListDevices("nics", std::string(), kProbeTimeout, std::move(stop));
}

Async<std::vector<Device>> Launcher::ListDevices(const char* mode, std::string input,
                                                 Duration timeout, std::stop_token stop) const {
  WorkerProcess worker = StartWorker(mode, input);
  worker.BeginStep(timeout);
  std::vector<Device> devices;
  while (true) {
    const std::optional<WorkerMessage> message = co_await worker.Next(stop);
    if (!message) break;
    if (message->device) devices.push_back(*message->device);
  }
  if (!worker.exited_cleanly()) {
    devices.push_back({.id = std::string(kUnknownGpus),
                       .problem = "cannot look for GPUs: " + worker.failure().detail});
  }
  co_return devices;
}

Async<std::string> Launcher::WatchGpus(const std::vector<Device>& gpus, GpuUseSink sink,
                                       std::stop_token stop) const {
  WorkerProcess worker = StartWorker("watch", EncodeWorkOrder({.devices = gpus}));
  while (true) {
    worker.BeginStep(kProbeTimeout);
    const std::optional<WorkerMessage> message = co_await worker.Next(stop);
    if (!message && !stop.stop_requested()) co_return worker.failure().detail;
    if (!message || (message->use && !sink(*message->use))) break;
  }
  co_await worker.Kill();
  co_return std::string();
}

WorkerProcess Launcher::StartWorker(const char* mode, const std::string& input,
                                    const char* flag) const {
  std::vector<std::string> arguments{options_.worker_program, mode};
  if (flag != nullptr) arguments.emplace_back(flag);
  if (!options_.user.empty()) arguments.insert(arguments.end(), {"--user", options_.user});
  return {arguments, input, stuck_};
}

}  // namespace benchwatch
