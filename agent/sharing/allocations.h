#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/model/host.h"

namespace benchwatch::agent {

// What a scheduler has given to its users on this machine, whether or not they use it yet. Each
// text says who has it, and is empty if nobody does.
struct Allocations {
  std::map<std::string, std::string> gpus;  // By id.
  std::string cpus;
  std::string network;
  std::string problem;  // Why the scheduler could not be asked. Then nothing may be measured.

  // Why a job that needs these must wait or give way. Empty if it need not.
  [[nodiscard]] std::string WhyTaken(const std::vector<Device>& needed_gpus, bool needs_cpus,
                                     bool needs_network) const;
};

}  // namespace benchwatch::agent
