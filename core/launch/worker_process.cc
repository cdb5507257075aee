#include "core/launch/worker_process.h"

#include <fmt/core.h>

#include "core/base/text.h"
#include "core/base/time_text.h"

namespace benchwatch {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kMostBytesInStep = 256U << 20U;

std::string DescribeExcess(const char* what, std::size_t limit) {
  return fmt::format("{} is over the limit of {} MiB of output", what, limit >> 20U);
}

}  // namespace

void StuckWorkers::Add(std::unique_ptr<ChildProcess> worker) {
  const std::lock_guard lock(mutex_);
  workers_.push_back(std::move(worker));
}

std::string StuckWorkers::Obstacle() {
  const std::lock_guard lock(mutex_);
  std::erase_if(workers_, [](const auto& worker) { return worker->Wait(0s).has_value(); });
  if (workers_.empty()) return "";
  return fmt::format(
      "the worker with process id {} cannot be killed, so no more are started; it is probably "
      "stuck in the GPU driver, which takes a reset or a reboot",
      workers_.front()->id());
}

WorkerProcess::WorkerProcess(const std::vector<std::string>& arguments, const std::string& input,
                             StuckWorkers& stuck)
    : stuck_(stuck) {
  if (std::string obstacle = stuck.Obstacle(); !obstacle.empty()) {
    breakdown_ = {Outcome::kFailed, std::move(obstacle)};
    return;
  }
  try {
    process_ = std::make_unique<ChildProcess>(
        arguments,
        ChildProcess::Options{.output = ChildProcess::Output::kKeepTail, .input = input});
  } catch (const Error& error) {
    breakdown_ = {Outcome::kFailed, fmt::format("{} {}", arguments.front(), error.problem().cause)};
  }
}

void WorkerProcess::AllowTime(Duration timeout) {
  timeout_ = timeout;
  reported_bytes_ = 0;
  deadline_ = std::chrono::steady_clock::now() + timeout;
}

std::optional<WorkerMessage> WorkerProcess::Next(const std::stop_token& stop) {
  if (breakdown_) return std::nullopt;
  const ChildProcess::Report report = process_->ReadReport(deadline_, stop, TakeFrame);
  reported_bytes_ += report.line.size();
  if (reported_bytes_ > kMostBytesInStep)
    return End(Outcome::kFailed, DescribeExcess("the worker's report", kMostBytesInStep));
  if (report.event == ChildProcess::Event::kLineTooLong)
    return End(Outcome::kFailed, DescribeExcess("one of the worker's results", kLongestReport));
  if (report.event == ChildProcess::Event::kLine) return Decode(report.line);
  if (report.event == ChildProcess::Event::kClosed) {
    if (const auto ending = process_->Wait(5s)) {
      exited_well_ = ending->signal == 0 && ending->exit_code == 0;
      return End(Outcome::kFailed, "the worker " + ToString(*ending));
    }
  }
  return End(Outcome::kTimeout, "the worker gave no answer within " + FormatDuration(timeout_));
}

void WorkerProcess::Dismiss(const std::stop_token& stop) {
  constexpr Duration kGrace = 10s;
  constexpr Duration kGlance = 50ms;
  for (Duration waited{}; waited < kGrace && !stop.stop_requested(); waited += kGlance) {
    if (!process_ || process_->Wait(kGlance)) return;
  }
}

std::optional<WorkerMessage> WorkerProcess::Decode(const std::string& line) {
  try {
    WorkerMessage message = DecodeWorkerMessage(line);
    if (!message.error) return message;
    return End(message.bad_input ? Outcome::kSkipped : Outcome::kFailed, *message.error);
  } catch (const InputError& error) {
    return End(Outcome::kFailed, "the worker's report is garbled: " + error.problem().cause);
  }
}

std::nullopt_t WorkerProcess::End(Outcome outcome, std::string detail) {
  const ChildProcess& process = *process_;
  if (!Kill()) {
    detail += ", and cannot be killed";
  } else if (const std::string_view tail = Trim(process.output_tail()); !tail.empty()) {
    detail += "; its last output: " + Printable(tail);
  }
  breakdown_ = {outcome, std::move(detail)};
  return std::nullopt;
}

bool WorkerProcess::Kill() {
  if (!process_ || process_->Kill()) return true;
  stuck_.Add(std::move(process_));
  return false;
}

}  // namespace benchwatch
