#pragma once

#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "agent/sharing/allocations.h"
#include "core/launch/launcher.h"
#include "core/model/node.h"
#include "core/os/async.h"

namespace benchwatch::agent {

// Follows and ends one call of Machine::Run.
struct RunControl {
  // Stops the run, and makes the current step `disturbed`. An empty `reason` does nothing.
  void GiveWay(std::string reason) {
    if (reason.empty() || stop.stop_requested()) return;
    progress.disturbance = std::move(reason);
    stop.request_stop();
  }

  Launcher::ResultSink on_result;
  Launcher::Progress progress;
  std::stop_source stop;
};

// The machine that an agent measures, and shares with its users.
class Machine {
 public:
  // The devices that a job needs to have to itself.
  struct Claim {
    std::vector<Device> gpus;
    bool cpus = false;
    bool network = false;
  };

  struct Usage {
    std::vector<GpuUse> gpus;
    double host_load_percent = 0;
    std::string problem;  // Why the use of the GPUs could not be read.
    Allocations allocations;
  };

  virtual ~Machine() = default;

  // These two work as in Launcher.
  virtual Async<std::vector<Device>> Probe(std::stop_token stop) = 0;
  virtual Async<std::vector<Device>> ListVisibleGpus(const TextMap& variables,
                                                     std::stop_token stop) = 0;

  virtual bool HasStuckWorker() = 0;
  // The job of the agent's own turn does not count.
  virtual bool HasSlurmJob() = 0;

  // How much others are using the devices of `claim`. Call it only while no worker is running.
  virtual Async<Usage> ReadUsage(const Claim& claim, std::stop_token stop) = 0;

  // Runs `tasks` as a Launcher does, and gives way if a user starts to use a device of `claim`.
  virtual Async<> Run(std::span<const Task> tasks, const std::vector<Device>& devices,
                      const Claim& claim, RunControl& control) = 0;
};

}  // namespace benchwatch::agent
