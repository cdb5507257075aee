#pragma once

#include <vector>

#include "core/job/assignment.h"
#include "jobs/common/level.h"

namespace benchwatch::jobs {

// What is measured when nothing else is asked for, device by device: each usable GPU, or the CPU
// if there is none. What measures all GPUs together comes last.
std::vector<Assignment> StandardSuite(const std::vector<Device>& devices);

// The checks of a whole device, for the same devices. On one H100 they take about 8 s at the quick
// level, and under 2 minutes at the standard one.
std::vector<Assignment> DeepChecks(const std::vector<Device>& devices, Level level);

// What `benchwatch qualify` runs, stage by stage. In each stage, a device's jobs are together.
struct Qualification {
  std::vector<Assignment> in_turn;       // Another GPU's work would disturb these.
  std::vector<Assignment> side_by_side;  // Each GPU may run its own while the others run theirs.
  std::vector<Assignment> full_load;     // It loads all GPUs at once.
};

// The standard suite and the deep checks. A lone device has all of them in turn.
Qualification PlanQualification(const std::vector<Device>& devices, Level level);

// One round of a burn-in of which `left` remains. Most of it is the sustained load.
Qualification PlanBurnIn(const std::vector<Device>& devices, Duration left);

}  // namespace benchwatch::jobs
