#pragma once

#include <functional>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "core/base/clock.h"
#include "core/job/claims.h"
#include "core/launch/worker_process.h"
#include "core/os/async.h"

namespace benchwatch {

inline constexpr Duration kProbeTimeout = std::chrono::minutes(1);

struct Task {
  Assignment assignment;
  Duration timeout = kDefaultJobTimeout;
  VisibleGpus visible;  // For a job that claims all visible GPUs.
};

// Runs workers under deadlines, so that the caller never touches a GPU library. Nothing that a
// worker does makes these calls throw or hang. A caller without an event loop uses RunLoop.
class Launcher {
 public:
  // Gets the task's position, and one of its results.
  using ResultSink = std::function<void(std::size_t, const Measurement&)>;
  // Returns whether it wants more readings.
  using GpuUseSink = std::function<bool(const std::vector<GpuUse>&)>;

  struct Options {
    std::string worker_program;
    std::string host;  // The name that results carry.
    std::string user;  // Whom workers run as. Empty for this process's user.
  };

  // Lets the caller of Run follow its progress, and have a stopped step reported.
  struct Progress {
    // Gets the task's position before each step. It may request the stop.
    std::function<void(std::size_t)> on_step = [](std::size_t /*task*/) {};
    // If this is set when the stop comes, the current step is `disturbed` for this reason.
    std::string disturbance;
    // Gets the port on which a job has begun to wait for its partner.
    std::function<void(int)> on_listening = [](int /*port*/) {};
  };

  Launcher(Options options, const Clock& clock) : options_(std::move(options)), clock_(clock) {}

  void SetHost(std::string host) { options_.host = std::move(host); }

  [[nodiscard]] bool HasStuckWorker() const { return !stuck_.Problem().empty(); }

  // Gives `sink` the use of `gpus` ten times a second, until it returns false or `stop` comes. Only
  // the first reading has more than their processes. Returns why it could not go on, if it could
  // not.
  [[nodiscard]] Async<std::string> WatchGpus(const std::vector<Device>& gpus, GpuUseSink sink,
                                             std::stop_token stop) const;

  // The CPU, then the GPUs. If the probe fails or takes longer than `timeout`, the list ends with
  // an unusable device that says so.
  [[nodiscard]] Async<std::vector<Device>> Probe(Duration timeout, std::stop_token stop) const;

  // Probes again every `pause`, up to `most_probes` times in all, while the GPUs are waiting for
  // their NVSwitch fabric, as they do for a while after a boot.
  [[nodiscard]] Async<std::vector<Device>> ProbeUntilReady(int most_probes, Duration pause,
                                                           std::stop_token stop) const;

  // The counters of each card among `devices`, and then of each InfiniBand port. A partitioned card
  // comes once, under the id of its first partition. A card that the worker did not get to says so
  // as its problem. With `all`, the limits are read too, and missing libraries are reported.
  [[nodiscard]] Async<std::vector<DeviceCounters>> ReadCounters(const std::vector<Device>& devices,
                                                                std::stop_token stop,
                                                                bool all = false) const;

  // The GPUs that a user's program sees if `variables` are added to our environment. If the search
  // fails, the list ends as that of Probe does.
  [[nodiscard]] Async<std::vector<Device>> ListVisibleGpus(const TextMap& variables,
                                                           std::stop_token stop) const;

  // The NICs that a job would measure, each with its transport as its model, or with the problem
  // that keeps UCX from it. Without UCX, the one entry has no id, and its problem says so.
  [[nodiscard]] Async<std::vector<Device>> ProbeNics(std::stop_token stop) const;

  // Runs `tasks` in order, on a machine that has `devices`. Neighbours on one device share a
  // worker, and each step has the task's timeout. A task gives all of its results as they come:
  // `failed` or `timeout` ones for a step that crashes or hangs, and `skipped` ones for what cannot
  // run here. At `stop` the worker is killed, and the remaining steps give no results. Returns
  // false if something was refused as bad input.
  [[nodiscard]] Async<bool> Run(std::span<const Task> tasks, const std::vector<Device>& devices,
                                ResultSink sink, std::stop_token stop,
                                const Progress* progress = nullptr) const;

 private:
  class TaskRunner;

  [[nodiscard]] WorkerProcess StartWorker(const char* mode, const std::string& input,
                                          const char* flag = nullptr) const;
  [[nodiscard]] Async<std::vector<Device>> ListDevices(const char* mode, std::string input,
                                                       Duration timeout,
                                                       std::stop_token stop) const;

  Options options_;
  mutable StuckWorkers stuck_;
  const Clock& clock_;
};

}  // namespace benchwatch
