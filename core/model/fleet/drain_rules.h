#pragma once

// When a faulty machine is kept from new work. Slurm drains such a node, and Kubernetes taints it.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "core/model/node.h"

namespace benchwatch {

// What the scheduler shows of a drain that we have made.
struct OwnDrain {
  std::optional<std::int64_t> incident;  // The one that it names.
};

struct DrainDecision {
  // Oldest first, and empty if the node belongs in service. Absent if it must stay as it is.
  std::optional<std::vector<HostProblem>> causes;
  DrainHistory history;  // As it will be once the decision is carried out.
};

// Decides by what the node's agent says. `drain` is absent unless we have the node drained now.
// This ignores the limit on drained nodes.
DrainDecision DecideDrain(const NodeState& agent, const std::optional<OwnDrain>& drain);

// Leaves out the incidents that are not `open`, so that one that reopens counts as new.
DrainHistory WithoutClosedIncidents(DrainHistory history, const std::vector<HostProblem>& open);

inline constexpr double kDefaultDrainLimitPercent = 10;

// How many of `nodes` we may drain. It is rounded up, so that a small cluster can lose one.
std::size_t MostDrained(std::size_t nodes, double percent);

// A random time to wait before a drain, so that nodes which fail together do not all count at once.
Duration RandomDrainDelay(std::size_t nodes);

}  // namespace benchwatch
