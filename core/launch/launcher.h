#pragma once

#include <functional>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "core/base/clock.h"
#include "core/job/claims.h"
#include "core/launch/worker_process.h"

namespace benchwatch {

inline constexpr Duration kDefaultJobTimeout = std::chrono::minutes(2);
inline constexpr Duration kProbeTimeout = std::chrono::minutes(1);

struct Task {
  Assignment assignment;
  Duration timeout = kDefaultJobTimeout;
  VisibleGpus visible;  // For a job that claims all visible GPUs.
};

// Starts workers, one at a time and under deadlines, so that the caller never touches a GPU
// library. Nothing that a worker does makes these calls throw or hang.
class Launcher {
 public:
  // Gets the task's position, and one of its results.
  using ResultSink = std::function<void(std::size_t, const Measurement&)>;

  struct Options {
    std::string worker_program;
    std::string host;               // The name that results carry.
    std::string user;               // Whom workers become. Empty for nobody else.
    StuckWorkers* stuck = nullptr;  // If those are to be remembered beyond this launcher.
  };

  Launcher(Options options, const Clock& clock) : options_(std::move(options)), clock_(clock) {}

  [[nodiscard]] bool HasStuckWorker() const { return !stuck().Obstacle().empty(); }

  // Gives `sink` the use of `gpus` ten times a second, until it returns false or `stop` comes;
  // after the first time, only their processes. Returns why it could not go on, or else nothing.
  std::string WatchGpus(const std::vector<Device>& gpus,
                        const std::function<bool(const std::vector<GpuUse>&)>& sink,
                        const std::stop_token& stop) const;

  // The CPU, then the GPUs. If the probe fails or takes longer than `timeout`, the list ends with
  // an unusable device that says so.
  [[nodiscard]] std::vector<Device> Probe(Duration timeout, const std::stop_token& stop) const;

  // The GPUs that a user's program sees if `variables` are added to our environment. If the search
  // fails, the list ends as that of Probe does.
  [[nodiscard]] std::vector<Device> ListVisibleGpus(const TextMap& variables,
                                                    const std::stop_token& stop) const;

  // Runs `tasks` in order, on a machine that has `devices`; neighbours on one device share a
  // worker, and each step has the task's timeout. A task gives all of its results as they come:
  // `failed` or `timeout` ones for a step that crashes or hangs, and `skipped` ones for what cannot
  // run here. Once `stop` is requested the worker is killed and no more are given, unless
  // `why_stopped` gives a reason: the step under way is then `disturbed`. Returns false if
  // something was refused as bad input.
  bool Run(std::span<const Task> tasks, const std::vector<Device>& devices, const ResultSink& sink,
           const std::stop_token& stop, const std::function<std::string()>& why_stopped = {}) const;

 private:
  class Round;

  [[nodiscard]] std::vector<std::string> CommandLine(const char* task) const;
  [[nodiscard]] StuckWorkers& stuck() const {
    return options_.stuck != nullptr ? *options_.stuck : own_stuck_;
  }

  Options options_;
  mutable StuckWorkers own_stuck_;
  const Clock& clock_;
};

}  // namespace benchwatch
