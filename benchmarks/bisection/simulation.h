#pragma once

// Bisects made-up histories, whose runs have the noise of a recording.

#include <random>
#include <set>
#include <vector>

#include "core/analysis/statistics.h"
#include "core/bisect/bisector.h"

namespace benchwatch {

struct SimulatedBisections {
  int trials = 0;
  int right = 0;  // It named the right commit, in at most kMostSimulatedBuilds builds.
  int wrong = 0;  // It named another commit.
  double mean_runs = 0;
};

inline constexpr int kSimulatedCommits = 256;
inline constexpr std::size_t kMostSimulatedBuilds = 10;

// `medians` are the runs of an unchanged program, in their order. A trial plays them from a random
// place on, and jumps to another now and then, so that their drifts and bursts are kept. The step
// is `spreads` times their standard deviation, at a random commit.
inline SimulatedBisections SimulateBisections(const std::vector<double>& medians, double spreads,
                                              int trials, unsigned seed) {
  constexpr unsigned kMeanStretch = 100;
  const double step = spreads * StandardDeviation(medians);
  std::mt19937 random(seed);
  SimulatedBisections tally{.trials = trials};
  for (int trial = 0; trial < trials; ++trial) {
    const int guilty = 1 + static_cast<int>(random() % (kSimulatedCommits - 1));
    std::size_t place = random();
    std::set<int> built;
    Bisector bisector(kSimulatedCommits, std::nullopt);
    while (!bisector.done()) {
      built.insert(bisector.Next());
      place = random() % kMeanStretch == 0 ? random() : place + 1;
      const double cost = medians[place % medians.size()] + (bisector.Next() >= guilty ? step : 0);
      bisector.RecordRun({{"time", cost}}, "");
    }
    const Bisector::State& state = bisector.state();
    tally.mean_runs += static_cast<double>(state.runs) / trials;
    if (state.outcome != BisectOutcome::kFound) continue;
    if (step == 0 || state.bad != guilty) {
      ++tally.wrong;
    } else if (built.size() <= kMostSimulatedBuilds) {
      ++tally.right;
    }
  }
  return tally;
}

}  // namespace benchwatch
