#include "agent/sharing/allocations.h"

namespace benchwatch::agent {

std::string Allocations::WhyTaken(const std::vector<Device>& needed_gpus, bool needs_cpus,
                                  bool needs_network) const {
  if (!problem.empty()) return problem;
  for (const Device& gpu : needed_gpus) {
    if (const auto taken = gpus.find(gpu.id); taken != gpus.end()) return taken->second;
  }
  if (needs_network && !network.empty()) return network;
  return needs_cpus ? cpus : "";
}

}  // namespace benchwatch::agent
