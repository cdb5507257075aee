#pragma once

#include <string>

#include "client/slurm/cluster.h"
#include "core/model/fleet/drain_rules.h"
#include "core/model/node.h"

namespace benchwatch::client {

struct DrainPlan {
  enum class Step { kNothing, kDrain, kChangeReason, kUndrain };

  Step step = Step::kNothing;
  std::string reason;    // For kDrain and kChangeReason.
  DrainHistory history;  // As it will be once the step is taken.
};

// What to do with `node`, going by what its agent says. It ignores the limit on drained nodes.
DrainPlan PlanDrain(const NodeState& agent, const SlurmNode& node);

bool IsDrainedByUs(const SlurmNode& node);

}  // namespace benchwatch::client
