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

// Keeps a work order far below the system's limit for one argument.
constexpr std::size_t kMostJobsForWorker = 32;

// Why a worker gives no more messages.
struct Breakdown {
  Outcome outcome;
  std::string detail;
};

// A running worker, read one message at a time.
class Worker {
 public:
  explicit Worker(const std::vector<std::string>& arguments) {
    try {
      process_.emplace(arguments, ChildProcess::Options{ChildProcess::Output::kKeepTail});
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
      if (message.error) return End(Outcome::kFailed, *message.error);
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

}  // namespace

// One call of Run.
class Launcher::Round {
 public:
  Round(const Launcher& launcher, std::span<const Task> tasks, const ResultSink& sink,
        std::stop_token stop)
      : launcher_(launcher), tasks_(tasks), sink_(sink), stop_(std::move(stop)) {}

  void Run() {
    while (next_ < tasks_.size() && !stop_.stop_requested()) {
      const Device& device = tasks_[next_].assignment.device;
      if (device.usable()) {
        RunWorker(device);
      } else {
        GiveUp(Blanks(), {Outcome::kSkipped, device.problem});
      }
    }
  }

 private:
  // Runs tasks until the device changes or one of them breaks the worker.
  void RunWorker(const Device& device) {
    WorkOrder order{.device = device};
    for (const Task& task : tasks_.subspan(next_)) {
      if (task.assignment.device != device || order.jobs.size() == kMostJobsForWorker) break;
      order.jobs.push_back(task.assignment.job);
    }
    Worker worker({launcher_.worker_program_, "run", EncodeWorkOrder(order)});
    for (const std::size_t end = next_ + order.jobs.size(); next_ < end; ++next_) {
      worker.AllowTime(tasks_[next_].timeout);
      for (std::vector<Measurement> due = Blanks(); !due.empty(); due.erase(due.begin())) {
        const auto message = worker.Next(stop_);
        if (stop_.stop_requested()) return;
        if (!message) return GiveUp(due, worker.breakdown());
        const Measurement result = message->result.value_or(Measurement());
        if (const auto fault = FindFault(result)) {
          return GiveUp(due,
                        {Outcome::kFailed, "the worker's result is unusable: " + fault->cause});
        }
        Give(result);
      }
    }
    worker.Dismiss();
  }

  [[nodiscard]] std::vector<Measurement> Blanks() const {
    return BlankResults(tasks_[next_].assignment.job, tasks_[next_].assignment.device);
  }

  // Ends the current task, whose results from `due` on will not come.
  void GiveUp(const std::vector<Measurement>& due, const Breakdown& breakdown) {
    for (Measurement result : due) {
      result.outcome = breakdown.outcome;
      result.detail = breakdown.detail;
      Give(result);
    }
    ++next_;
  }

  void Give(Measurement result) {
    if (result.id.empty()) result.id = RandomId();
    result.time = launcher_.clock_.Now();
    result.key.host = launcher_.host_;
    result.run = run_;
    sink_(next_, result);
  }

  const Launcher& launcher_;
  std::span<const Task> tasks_;
  const ResultSink& sink_;
  std::stop_token stop_;
  std::string run_ = RandomId().substr(0, 10);
  std::size_t next_ = 0;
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

void Launcher::Run(std::span<const Task> tasks, const ResultSink& sink,
                   const std::stop_token& stop) const {
  Round(*this, tasks, sink, stop).Run();
}

}  // namespace benchwatch
