#pragma once

#include <string>
#include <vector>

#include "agent/kubernetes/module/gpu_names.h"
#include "agent/kubernetes/settings.h"
#include "agent/sharing/allocations.h"

namespace benchwatch::agent::kubernetes {

struct Pod {
  std::string name;  // "namespace/name".
  std::vector<PodDevice> devices;
  bool has_own_cpus = false;
};

// What `pods` keep the agent from. A device that seems to be a GPU, but whose id names none, takes
// all GPUs. A pod with a GPU takes the network too, since it may use that without asking for a NIC.
Allocations FindAllocations(std::vector<Pod> pods, const KubernetesSettings& settings,
                            const NodeHardware& hardware);

}  // namespace benchwatch::agent::kubernetes
