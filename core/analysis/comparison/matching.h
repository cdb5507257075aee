#pragma once

#include <string>
#include <vector>

#include "core/model/measurement.h"

namespace benchwatch {

// The results on one side of a comparison, under the user's name for them.
struct Side {
  std::string name;
  std::vector<Measurement> results;
};

struct Contest {
  Side reference;
  std::vector<Side> candidates;
  std::vector<Side> history;  // Further runs, which only tell of the noise.
};

// Oldest first. They point into a Contest.
using Runs = std::vector<const Measurement*>;

// What each side has of one benchmark.
struct Match {
  // Without a branch. It has a host or a device only where they were needed to tell matches apart.
  SeriesKey key;
  Runs reference;
  std::vector<Runs> candidates;
  Runs history;

  [[nodiscard]] bool is_everywhere() const;
};

// Pairs results by benchmark, params and metric. Where a benchmark ran in several places, they are
// paired by host and device, or else by device, or else by GPU model. With `same_machine` only the
// first of these will do, always.
std::vector<Match> MatchBenchmarks(const Contest& contest, bool same_machine);

}  // namespace benchwatch
