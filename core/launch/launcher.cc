#include "core/launch/launcher.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/process.h"
#include "core/base/random.h"
#include "core/base/text.h"
#include "core/base/time_text.h"
#include "core/formats/worker_messages.h"

namespace benchwatch {
namespace {

using namespace std::chrono_literals;

// Why a worker gives no more messages.
struct Breakdown {
  Outcome outcome;
  std::string detail;
};

// A running worker, read one message at a time.
class Worker {
 public:
  explicit Worker(const std::vector<std::string>& arguments, const std::string& input = "") {
    try {
      process_.emplace(arguments, ChildProcess::Options{.output = ChildProcess::Output::kKeepTail,
                                                        .input = input});
    } catch (const Error& error) {
      breakdown_ = {Outcome::kFailed,
                    fmt::format("{} {}", arguments.front(), error.problem().cause)};
    }
  }

  void AllowTime(Duration timeout) {
    timeout_ = timeout;
    deadline_ = std::chrono::steady_clock::now() + timeout;
  }

  // Nothing once the worker has ended or been ended; breakdown() then says why.
  std::optional<WorkerMessage> Next(const std::stop_token& stop) {
    if (breakdown_) return std::nullopt;
    const ChildProcess::Report report = process_->ReadReport(deadline_, stop);
    if (report.event == ChildProcess::Event::kLine) return Decode(report.line);
    if (report.event == ChildProcess::Event::kClosed) {
      if (const auto ending = process_->Wait(5s)) {
        exited_well_ = ending->signal == 0 && ending->exit_code == 0;
        return End(Outcome::kFailed, "the worker " + ToString(*ending));
      }
    }
    return End(Outcome::kTimeout, "the worker gave no answer within " + FormatDuration(timeout_));
  }

  [[nodiscard]] const Breakdown& breakdown() const { return *breakdown_; }
  [[nodiscard]] bool exited_well() const { return exited_well_; }

  // Lets a worker that has done its work release its device in good order.
  void Dismiss() { process_->Wait(10s); }

 private:
  std::optional<WorkerMessage> Decode(const std::string& line) {
    try {
      WorkerMessage message = DecodeWorkerMessage(line);
      if (message.error)
        return End(message.bad_input ? Outcome::kSkipped : Outcome::kFailed, *message.error);
      return message;
    } catch (const InputError& error) {
      return End(Outcome::kFailed, "the worker's report is garbled: " + error.problem().cause);
    }
  }

  std::nullopt_t End(Outcome outcome, std::string detail) {
    if (!process_->Kill()) detail += ", and cannot be killed";
    if (const std::string_view tail = Trim(process_->output_tail()); !tail.empty()) {
      detail += "; its last output: " + Printable(tail);
    }
    breakdown_ = {outcome, std::move(detail)};
    return std::nullopt;
  }

  std::optional<ChildProcess> process_;
  Duration timeout_{};
  ChildProcess::Deadline deadline_;
  std::optional<Breakdown> breakdown_;
  bool exited_well_ = false;
};

// A user's program gets a worker to itself, which holds no GPU and takes on its environment.
bool SharesWorker(const Assignment& a, const Assignment& b) {
  return a.device == b.device && !std::holds_alternative<CommandSpec>(a.job.work) &&
         !std::holds_alternative<CommandSpec>(b.job.work);
}

}  // namespace

// One call of Run.
class Launcher::Round {
 public:
  Round(const Launcher& launcher, std::span<const Task> tasks, const std::vector<Device>& devices,
        const ResultSink& sink, std::stop_token stop)
      : launcher_(launcher),
        tasks_(tasks),
        devices_(devices),
        sink_(sink),
        stop_(std::move(stop)) {}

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
    const auto& [job, device] = assignment;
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
    WorkOrder order{
        .device = tasks_[next_].assignment.device, .devices = devices_, .first_step = step_};
    std::size_t end = next_;
    do {
      order.jobs.push_back(tasks_[end++].assignment.job);
    } while (end < tasks_.size() &&
             SharesWorker(tasks_[end - 1].assignment, tasks_[end].assignment) &&
             !plans_[end].obstacle);
    Worker worker({launcher_.worker_program_, "run"}, EncodeWorkOrder(order));
    for (; next_ < end; NextStep()) {
      worker.AllowTime(tasks_[next_].timeout);
      for (std::size_t given = 0; given < Due().size();) {
        const auto message = worker.Next(stop_);
        if (stop_.stop_requested()) return;
        if (!message) return GiveUp(given, worker.breakdown());
        const Measurement result = message->result.value_or(Measurement());
        if (const auto fault = FindFault(result)) {
          return GiveUp(given,
                        {Outcome::kFailed, "the worker's result is unusable: " + fault->cause});
        }
        Give(result);
        if (!message->unforeseen) ++given;
      }
    }
    worker.Dismiss();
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
    result.key.host = launcher_.host_;
    result.run = run_;
    result.command = CommandFor(tasks_[next_].assignment);
    sink_(next_, result);
  }

  const Launcher& launcher_;
  std::span<const Task> tasks_;
  const std::vector<Device>& devices_;
  const ResultSink& sink_;
  std::stop_token stop_;
  std::string run_ = RandomId().substr(0, 10);
  std::vector<Plan> plans_;  // One for each task.
  std::size_t next_ = 0;
  std::size_t step_ = 0;
  bool refused_ = false;
};

std::vector<Device> Launcher::Probe(Duration timeout, const std::stop_token& stop) const {
  Worker worker({worker_program_, "probe"});
  worker.AllowTime(timeout);
  std::vector<Device> devices;
  while (const auto message = worker.Next(stop)) {
    if (message->device) devices.push_back(*message->device);
  }
  if (std::ranges::all_of(devices, &Device::is_gpu)) {
    devices.insert(devices.begin(), {.id = std::string(kCpuDevice), .backend = "cpu"});
  }
  if (!worker.exited_well()) {
    devices.push_back(
        {.id = "gpu", .problem = "cannot look for GPUs: " + worker.breakdown().detail});
  }
  return devices;
}

bool Launcher::Run(std::span<const Task> tasks, const std::vector<Device>& devices,
                   const ResultSink& sink, const std::stop_token& stop) const {
  return Round(*this, tasks, devices, sink, stop).Run();
}

}  // namespace benchwatch
