#include "core/repository/repository_worker.h"

#include <fmt/core.h>

#include <csignal>
#include <utility>

#include "core/base/random.h"
#include "core/base/text.h"
#include "core/base/time_text.h"
#include "core/job/following.h"
#include "core/os/event_loop.h"
#include "core/os/spawner.h"

namespace benchwatch {
namespace {

using namespace std::chrono_literals;

constexpr Duration kDeadlineCheckPeriod = 1s;

Problem TimeoutProblem(const RepositoryTask& task, Duration timeout) {
  if (task.kind != RepositoryTask::Kind::kBuild) {
    return {"git did not end within " + FormatDuration(timeout), "check the network"};
  }
  return {"the build did not end within " + FormatDuration(timeout),
          "raise its timeout if it needs longer"};
}

}  // namespace

Async<RepositoryReply> RepositoryWorker::Run(RepositoryTask task, Duration timeout,
                                             std::stop_token stop) {
  RepositoryReply reply;
  try {
    std::vector<std::string> arguments{program_, "repository"};
    if (!user_.empty()) arguments.insert(arguments.end(), {"--user", user_});
    const ChildProcess::Options options{.output = ChildProcess::Output::kKeepTail,
                                        .input = Encode(task)};
    process_ = std::make_unique<ChildProcess>(arguments, options);
  } catch (const Error& error) {
    reply.problem.cause = OneLine(error);
    co_return reply;
  }
  suspended_ = false;
  ran_ = {};
  counted_until_ = std::chrono::steady_clock::now();

  std::string report;
  const bool in_time = co_await ReadReport(report, timeout, stop);
  if (!in_time) process_->SendKill();
  const std::optional<Ending> ending = co_await WaitForExit(kKillTimeout);
  process_->SendKill();
  const std::string output =
      Printable(WithoutCredentials(std::string(Trim(process_->output_tail())), task.url));
  process_.reset();

  try {
    // A build's worker first reports the commit, so that this is known even after a timeout.
    reply = DecodeRepositoryReply(report);
  } catch (const Error& error) {
    reply.problem = error.problem();
  }
  if (in_time && ending && ending->signal == 0 && ending->exit_code == 0) co_return reply;
  reply.problem = TimeoutProblem(task, timeout);
  if (in_time) reply.problem = {"the worker " + (ending ? ToString(*ending) : "does not end")};
  if (!output.empty()) reply.problem.cause += "; its last output: " + output;
  co_return reply;
}

Async<bool> RepositoryWorker::ReadReport(std::string& report, Duration timeout,
                                         std::stop_token stop) {
  while (process_->can_report()) {
    CountRunningTime();
    if (stop.stop_requested() || ran_ >= timeout) co_return false;
    const Duration wait = suspended_ ? kDeadlineCheckPeriod : timeout - ran_;
    co_await WaitUntilReadable(process_->OpenPipes(), wait, stop);
    process_->ReadPipes(report);
  }
  SetSuspended(false);
  co_return true;
}

Async<std::optional<Ending>> RepositoryWorker::WaitForExit(Duration timeout) {
  constexpr Duration kPause = 2ms;
  std::optional<Ending> ending = process_->Wait(0s);
  for (Duration waited{}; !ending && waited < timeout; waited += kPause) {
    co_await Sleep(kPause, std::stop_token());
    ending = process_->Wait(0s);
  }
  co_return ending;
}

void RepositoryWorker::SetSuspended(bool suspended) {
  // A worker that has closed its report is about to end.
  if (!process_ || suspended == suspended_ || (suspended && !process_->can_report())) return;
  CountRunningTime();
  suspended_ = suspended;
  const int signal = suspended ? SIGSTOP : SIGCONT;
  kill(process_->id(), signal);
  SignalDescendants(process_->id(), signal);
}

void RepositoryWorker::CountRunningTime() {
  const auto now = std::chrono::steady_clock::now();
  const auto passed = std::chrono::ceil<Duration>(now - std::exchange(counted_until_, now));
  if (!suspended_) ran_ += passed;
}

std::string WhyNotBuilt(const RepositoryReply& reply) {
  return "it does not build: " + OneLine(Error(reply.problem));
}

Measurement UnmeasuredResult(const Assignment& assignment, const std::vector<Device>& devices,
                             Outcome outcome, std::string detail) {
  Measurement result = Steps(assignment.job, {assignment.device, devices}).front().results.back();
  result.id = RandomId();
  result.command = ReproduceCommandFor(assignment);
  result.outcome = outcome;
  result.detail = std::move(detail);
  return result;
}

}  // namespace benchwatch
