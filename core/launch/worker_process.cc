#include "core/launch/worker_process.h"

#include <fmt/core.h>

#include "core/base/text.h"
#include "core/base/time_text.h"
#include "core/os/event_loop.h"

namespace benchwatch {
namespace {

using namespace std::chrono_literals;
using Steady = std::chrono::steady_clock;

constexpr std::size_t kMostBytesInStep = 256U << 20U;

WorkerFailure TooMuchOutput(const char* what, std::size_t limit) {
  return {Outcome::kFailed,
          fmt::format("{} is over the limit of {} MiB of output", what, limit >> 20U)};
}

}  // namespace

std::string StuckWorkers::Problem() {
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
  if (std::string problem = stuck.Problem(); !problem.empty()) {
    failure_ = {Outcome::kFailed, std::move(problem)};
    return;
  }
  try {
    process_ = std::make_unique<ChildProcess>(
        arguments,
        ChildProcess::Options{.output = ChildProcess::Output::kKeepTail, .input = input});
  } catch (const Error& error) {
    failure_ = {Outcome::kFailed, fmt::format("{} {}", arguments.front(), error.problem().cause)};
  }
}

void WorkerProcess::BeginStep(Duration timeout) {
  timeout_ = timeout;
  reported_bytes_ = 0;
  deadline_ = Steady::now() + timeout;
}

Async<std::optional<WorkerMessage>> WorkerProcess::Next(std::stop_token stop) {
  if (failure_) co_return std::nullopt;
  const std::optional<std::string> frame = co_await ReadFrame(stop);
  if (frame) {
    std::optional<WorkerMessage> message = Decode(*frame);
    if (message) co_return message;
  } else {
    failure_ = co_await ExplainMissingFrame(stop);
  }
  co_await Kill();
  if (!process_) {
    failure_->detail += ", and cannot be killed";
  } else if (const std::string_view tail = Trim(process_->output_tail()); !tail.empty()) {
    failure_->detail += "; its last output: " + Printable(tail);
  }
  co_return std::nullopt;
}

Async<std::optional<std::string>> WorkerProcess::ReadFrame(std::stop_token stop) {
  std::optional<std::string> frame = TakeFrame(received_);
  while (!frame && process_->can_report() && received_.size() <= kLongestReport &&
         !stop.stop_requested() && Steady::now() < deadline_) {
    const auto time_left = std::chrono::ceil<Duration>(deadline_ - Steady::now());
    co_await WaitUntilReadable(process_->OpenPipes(), time_left, stop);
    process_->ReadPipes(received_);
    frame = TakeFrame(received_);
  }
  co_return frame;
}

std::optional<WorkerMessage> WorkerProcess::Decode(const std::string& frame) {
  reported_bytes_ += frame.size();
  if (reported_bytes_ > kMostBytesInStep) {
    failure_ = TooMuchOutput("the worker's report", kMostBytesInStep);
    return std::nullopt;
  }
  try {
    WorkerMessage message = DecodeWorkerMessage(frame);
    if (!message.error) return message;
    failure_ = {message.bad_input ? Outcome::kSkipped : Outcome::kFailed, *message.error};
  } catch (const InputError& error) {
    failure_ = {Outcome::kFailed, "the worker's report is garbled: " + error.problem().cause};
  }
  return std::nullopt;
}

Async<WorkerFailure> WorkerProcess::ExplainMissingFrame(std::stop_token stop) {
  if (received_.size() > kLongestReport) {
    co_return TooMuchOutput("one of the worker's results", kLongestReport);
  }
  std::optional<Ending> ending;
  if (!process_->can_report()) ending = co_await WaitForExit(5s, stop);
  WorkerFailure failure{Outcome::kTimeout,
                        "the worker gave no answer within " + FormatDuration(timeout_)};
  if (ending) {
    exited_cleanly_ = ending->signal == 0 && ending->exit_code == 0;
    failure = {Outcome::kFailed, "the worker " + ToString(*ending)};
  }
  co_return failure;
}

// This polls, because a SIGCHLD handler would interrupt system calls on other threads.
Async<std::optional<Ending>> WorkerProcess::WaitForExit(Duration timeout, std::stop_token stop) {
  const Steady::time_point deadline = Steady::now() + timeout;
  while (process_ && !stop.stop_requested() && Steady::now() < deadline) {
    const std::optional<Ending> ending = process_->Wait(0s);
    if (ending) co_return ending;
    co_await Sleep(2ms, stop);
  }
  co_return std::nullopt;
}

Async<> WorkerProcess::Kill() {
  if (!process_) co_return;
  process_->SendKill();
  const std::optional<Ending> ending = co_await WaitForExit(kKillTimeout, std::stop_token());
  if (!ending) stuck_.Add(std::move(process_));
}

}  // namespace benchwatch
