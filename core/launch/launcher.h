#pragma once

#include <functional>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "core/base/clock.h"
#include "core/jobspec/suite.h"

namespace benchwatch {

inline constexpr Duration kDefaultJobTimeout = std::chrono::minutes(2);
inline constexpr Duration kProbeTimeout = std::chrono::minutes(1);

struct Task {
  Assignment assignment;
  Duration timeout = kDefaultJobTimeout;
};

// Starts workers, one at a time and under deadlines, so that the caller never touches a GPU
// library. Nothing that a worker does makes these calls throw or hang.
class Launcher {
 public:
  // Gets the task's position, and one of its results.
  using ResultSink = std::function<void(std::size_t, const Measurement&)>;

  // `host` is the name that results carry.
  Launcher(std::string worker_program, std::string host, const Clock& clock)
      : worker_program_(std::move(worker_program)), host_(std::move(host)), clock_(clock) {}

  // The CPU, then the GPUs. If the probe fails or takes longer than `timeout`, the list ends with
  // an unusable device that says so.
  [[nodiscard]] std::vector<Device> Probe(Duration timeout, const std::stop_token& stop) const;

  // Runs `tasks` in order, on a machine that has `devices`; neighbours on one device share a
  // worker, and each step has the task's timeout. A task gives all of its results as they come:
  // `failed` or `timeout` ones for a step that crashes or hangs, and `skipped` ones for what cannot
  // run here. Once `stop` is requested the worker is killed and no more are given. Returns false if
  // something was refused as bad input.
  bool Run(std::span<const Task> tasks, const std::vector<Device>& devices, const ResultSink& sink,
           const std::stop_token& stop) const;

 private:
  class Round;

  std::string worker_program_;
  std::string host_;
  const Clock& clock_;
};

}  // namespace benchwatch
