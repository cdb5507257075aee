#pragma once

#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "core/launch/worker_messages.h"
#include "core/os/async.h"
#include "core/os/process.h"

namespace benchwatch {

// Workers that have survived SIGKILL, as one that is stuck in a driver can.
class StuckWorkers {
 public:
  void Add(std::unique_ptr<ChildProcess> worker) { workers_.push_back(std::move(worker)); }

  // Why no worker is to be started. Empty once all the stuck ones have ended.
  std::string Problem();

 private:
  std::vector<std::unique_ptr<ChildProcess>> workers_;
};

// Why a worker gives no more messages.
struct WorkerFailure {
  Outcome outcome;
  std::string detail;
};

// A running worker, read one message at a time. None is started while another is stuck. Await Kill
// before destroying it, because the destructor would block the loop until the worker has ended.
class WorkerProcess {
 public:
  WorkerProcess(const std::vector<std::string>& arguments, const std::string& input,
                StuckWorkers& stuck);

  // Begins a step, which has this much time and may report a limited amount.
  void BeginStep(Duration timeout);

  // Gives nothing once the worker has ended, or has been killed for a fault or at `stop`. Then
  // failure() says why.
  Async<std::optional<WorkerMessage>> Next(std::stop_token stop);

  [[nodiscard]] const WorkerFailure& failure() const { return *failure_; }
  [[nodiscard]] bool exited_cleanly() const { return exited_cleanly_; }

  // Gives nothing if the worker is still running after `timeout`, or at `stop`.
  Async<std::optional<Ending>> WaitForExit(Duration timeout, std::stop_token stop);

  // Kills the worker and its descendants, if they are still running, and waits for the worker to
  // end.
  Async<> Kill();

 private:
  Async<std::optional<std::string>> ReadFrame(std::stop_token stop);
  // Sets `failure_`, and returns nothing, unless `frame` holds an ordinary message.
  std::optional<WorkerMessage> Decode(const std::string& frame);
  Async<WorkerFailure> ExplainMissingFrame(std::stop_token stop);

  StuckWorkers& stuck_;
  std::unique_ptr<ChildProcess> process_;
  Duration timeout_{};
  ChildProcess::Deadline deadline_;
  std::string received_;
  std::size_t reported_bytes_ = 0;  // In the current step.
  std::optional<WorkerFailure> failure_;
  bool exited_cleanly_ = false;
};

}  // namespace benchwatch
