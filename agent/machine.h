#pragma once

#include <functional>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "core/launch/launcher.h"
#include "core/model/node.h"

namespace benchwatch::agent {

// The machine that an agent measures, and shares with its users.
class Machine {
 public:
  // What a job needs to have to itself.
  struct Claim {
    std::vector<Device> gpus;
    bool cpus = false;
  };

  struct Use {
    std::vector<GpuUse> gpus;
    double host_load_percent = 0;
    std::string problem;  // Why the GPUs could not be looked at.
  };

  // Why our work is to end at once. Empty if it may go on. It is called from another thread.
  using YieldCheck = std::function<std::string()>;

  virtual ~Machine() = default;

  // These two are as in Launcher.
  virtual std::vector<Device> Probe(const std::stop_token& stop) = 0;
  virtual std::vector<Device> ListVisibleGpus(const TextMap& variables,
                                              const std::stop_token& stop) = 0;

  // These two are cheap.
  virtual bool HasStuckWorker() = 0;
  virtual bool HasSlurmJob() = 0;

  // How much others are using what `claim` names. None of our workers is running.
  virtual Use Look(const Claim& claim, const std::stop_token& stop) = 0;

  // Runs `tasks` as a Launcher does. If a user turns up within `claim`, or `must_yield` says so,
  // the worker is killed, its step's results are `disturbed`, and the rest is left undone.
  virtual void Run(std::span<const Task> tasks, const std::vector<Device>& devices,
                   const Claim& claim, const YieldCheck& must_yield,
                   const Launcher::ResultSink& sink, const std::stop_token& stop) = 0;
};

}  // namespace benchwatch::agent
