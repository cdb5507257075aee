#pragma once

#include <cstddef>
#include <vector>

#include "core/analysis/order/head_tracker.h"

namespace benchwatch {

struct OrderedRun {
  std::size_t index = 0;  // Among the runs that were given.
  // The time of its place. It is that of its measuring, or else earlier.
  TimePoint time;
  Placement placement = Placement::kInOrder;
};

struct CommitOrder {
  std::vector<OrderedRun> runs;  // In the order of their places.
  HeadTracker head;              // As of the run that was measured last.
};

// Gives each run of one series its place, so that the order of the places is that of the commits.
// Runs that were measured in that order keep their times, as do all runs of a series without facts.
// The order of `runs` does not matter.
CommitOrder OrderByCommit(std::vector<CommitRun> runs);

}  // namespace benchwatch
