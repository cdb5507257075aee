#pragma once

#include "agent/machine.h"
#include "agent/sharing/sharing.h"

namespace benchwatch::agent {

// The real machine, reached through workers, /proc and Slurm's control groups.
class LocalMachine final : public Machine {
 public:
  LocalMachine(const Launcher& launcher, Sharing sharing)
      : launcher_(launcher), sharing_(std::move(sharing)) {}

  std::vector<Device> Probe(const std::stop_token& stop) override {
    return launcher_.Probe(kProbeTimeout, stop);
  }
  std::vector<Device> ListVisibleGpus(const TextMap& variables,
                                      const std::stop_token& stop) override {
    return launcher_.ListVisibleGpus(variables, stop);
  }
  bool HasStuckWorker() override { return launcher_.HasStuckWorker(); }
  bool HasSlurmJob() override;
  Use Look(const Claim& claim, const std::stop_token& stop) override;
  void Run(std::span<const Task> tasks, const std::vector<Device>& devices, const Claim& claim,
           const YieldCheck& must_yield, const Launcher::ResultSink& sink,
           const std::stop_token& stop) override;

 private:
  // Each returns why our work must end, or nothing once `stop` is requested.
  std::string WatchGpus(const Claim& claim, std::span<const Task> tasks,
                        const std::stop_token& stop);
  std::string WatchHost(const Claim& claim, const YieldCheck& must_yield,
                        const std::stop_token& stop);

  const Launcher& launcher_;
  Sharing sharing_;
};

}  // namespace benchwatch::agent
