#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "core/launch/worker_messages.h"
#include "core/os/process.h"

namespace benchwatch {

// Workers that have outlived SIGKILL, as one that is stuck in a driver can. Thread-safe.
class StuckWorkers {
 public:
  void Add(std::unique_ptr<ChildProcess> worker);

  // Why no worker is to be started. Empty once they have all gone.
  std::string Obstacle();

 private:
  std::mutex mutex_;
  std::vector<std::unique_ptr<ChildProcess>> workers_;
};

// Why a worker gives no more messages.
struct Breakdown {
  Outcome outcome;
  std::string detail;
};

// A running worker, read one message at a time. None is started while another is stuck.
class WorkerProcess {
 public:
  WorkerProcess(const std::vector<std::string>& arguments, const std::string& input,
                StuckWorkers& stuck);
  WorkerProcess(const WorkerProcess&) = delete;
  WorkerProcess& operator=(const WorkerProcess&) = delete;
  ~WorkerProcess() { Kill(); }

  // Begins a step, which has this much time and may report a limited amount.
  void AllowTime(Duration timeout);

  // Nothing once the worker has ended or been ended; breakdown() then says why.
  std::optional<WorkerMessage> Next(const std::stop_token& stop);

  [[nodiscard]] const Breakdown& breakdown() const { return *breakdown_; }
  [[nodiscard]] bool exited_well() const { return exited_well_; }

  // Lets a worker that has done its work release its device in good order, unless `stop` comes.
  void Dismiss(const std::stop_token& stop);

 private:
  std::optional<WorkerMessage> Decode(const std::string& line);
  std::nullopt_t End(Outcome outcome, std::string detail);
  // False if it is stuck.
  bool Kill();

  StuckWorkers& stuck_;
  std::unique_ptr<ChildProcess> process_;
  Duration timeout_{};
  ChildProcess::Deadline deadline_;
  std::size_t reported_bytes_ = 0;  // In the current step.
  std::optional<Breakdown> breakdown_;
  bool exited_well_ = false;
};

}  // namespace benchwatch
