#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "core/job/assignment.h"
#include "core/os/async.h"
#include "core/os/process.h"
#include "core/repository/repository_task.h"

namespace benchwatch {

// For anything but a build. A first fetch of a large repository can take this long.
inline constexpr Duration kGitTimeout = std::chrono::minutes(30);

// Runs one RepositoryTask at a time, each in a fresh worker.
class RepositoryWorker {
 public:
  // An empty `user` stands for this process's.
  RepositoryWorker(std::string program, std::string user)
      : program_(std::move(program)), user_(std::move(user)) {}

  // Never throws: the reply says what went wrong. At `stop` and at the timeout, the worker is
  // killed with all that it has started. Time for which it was suspended does not count.
  Async<RepositoryReply> Run(RepositoryTask task, Duration timeout, std::stop_token stop);

  // Stops or continues the running worker, and all that it has started.
  void SetSuspended(bool suspended);

  [[nodiscard]] bool is_running() const { return process_ != nullptr; }

 private:
  // Returns false if the worker has not closed its report in time.
  Async<bool> ReadReport(std::string& report, Duration timeout, std::stop_token stop);
  Async<std::optional<Ending>> WaitForExit(Duration timeout);
  void CountRunningTime();

  std::string program_;
  std::string user_;
  std::unique_ptr<ChildProcess> process_;
  bool suspended_ = false;
  Duration ran_{};
  std::chrono::steady_clock::time_point counted_until_;
};

// What to say of a commit for which a build task has failed.
std::string WhyNotBuilt(const RepositoryReply& reply);

// The result that records that `assignment` could not measure a commit. It still needs its host,
// its time and its commit.
Measurement UnmeasuredResult(const Assignment& assignment, const std::vector<Device>& devices,
                             Outcome outcome, std::string detail);

}  // namespace benchwatch
