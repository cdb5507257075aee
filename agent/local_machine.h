#pragma once

#include "agent/instructions.h"
#include "agent/kubernetes/module.h"
#include "agent/machine.h"
#include "agent/sharing/policy.h"

namespace benchwatch::agent {

// The real machine, reached through workers, /proc, Slurm's control groups and the kubelet.
class LocalMachine final : public Machine {
 public:
  // The first three must outlive it. A reload may change `policy` at any time. `pods` is null
  // outside Kubernetes.
  LocalMachine(const Launcher& launcher, const SharingPolicy& policy,
               const Instructions& instructions, std::shared_ptr<PodAllocations> pods)
      : launcher_(launcher), policy_(policy), instructions_(instructions), pods_(std::move(pods)) {}

  Async<std::vector<Device>> Probe(std::stop_token stop) override;
  Async<std::vector<Device>> ListVisibleGpus(const TextMap& variables,
                                             std::stop_token stop) override;
  bool HasStuckWorker() override { return launcher_.HasStuckWorker(); }
  bool HasSlurmJob() override;
  Async<Usage> ReadUsage(const Claim& claim, std::stop_token stop) override;
  Async<> Run(std::span<const Task> tasks, const std::vector<Device>& devices, const Claim& claim,
              RunControl& control) override;

 private:
  Async<> Launch(std::span<const Task> tasks, const std::vector<Device>& devices,
                 RunControl& control);
  Async<Allocations> ReadAllocations(std::stop_token stop);
  // These three give way if they find a user, and end when `control` is stopped.
  Async<> WatchGpus(const Claim& claim, std::span<const Task> tasks, RunControl& control);
  Async<> WatchHost(const Claim& claim, RunControl& control);
  Async<> WatchPods(const Claim& claim, RunControl& control);

  const Launcher& launcher_;
  const SharingPolicy& policy_;
  const Instructions& instructions_;
  std::shared_ptr<PodAllocations> pods_;
  bool has_probed_ = false;
  std::vector<Device> devices_;  // From the last probe.
};

}  // namespace benchwatch::agent
