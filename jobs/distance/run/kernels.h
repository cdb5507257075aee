#pragma once

// Shortest distances as sparse matrix-vector products. Host code and GPU kernels both compile this.

#include <cmath>
#include <limits>

#include "jobs/device/arithmetic.h"

namespace benchwatch::jobs::distance {

// The kernel that finds every state's distance. The arcs into state q are those from first_arc[q]
// up to first_arc[q + 1].
struct DistanceWork {
  static constexpr const char* kName = "LaunchShortestDistance1";
  void RunOnCpu() const;

  bool is_log = false;     // Otherwise the semiring is tropical.
  bool is_double = false;  // The type of weights and distances; otherwise float.
  int states = 0;
  int start = 0;
  const int* first_arc = nullptr;
  const int* sources = nullptr;
  const void* weights = nullptr;
  void* distances = nullptr;
  void* scratch = nullptr;  // As large as `distances`.
  // If `levels` is not 0, one pass does: level l is order[first_of_level[l]] and on, and has arcs
  // only from the levels before it. Otherwise products are repeated until nothing changes.
  int levels = 0;
  const int* first_of_level = nullptr;
  const int* order = nullptr;
};

template <typename Real>
inline constexpr Real kUnreachable = std::numeric_limits<Real>::infinity();

template <typename Real, bool is_log>
BENCHWATCH_HOST_DEVICE Real Plus(Real a, Real b) {
  const Real least = a < b ? a : b;
  const Real most = a < b ? b : a;
  if (!is_log || most == kUnreachable<Real>) return least;
  return least - std::log1p(std::exp(least - most));
}

// The distance of `state`, given those of the states that lead to it.
template <typename Real, bool is_log>
BENCHWATCH_HOST_DEVICE Real Gather(const DistanceWork& work, const Real* distances, int state) {
  Real sum = state == work.start ? 0 : kUnreachable<Real>;
  for (int arc = work.first_arc[state]; arc < work.first_arc[state + 1]; ++arc) {
    sum = Plus<Real, is_log>(
        sum, distances[work.sources[arc]] + static_cast<const Real*>(work.weights)[arc]);
  }
  return sum;
}

// Solves `work` as one member of a team whose members all call this. `team.Any(flag)` waits for
// them all, and says whether any gave true.
template <typename Real, bool is_log, typename Team>
BENCHWATCH_HOST_DEVICE void SolveDistances(const DistanceWork& work, Team team) {
  auto* current = static_cast<Real*>(work.distances);
  for (int level = 0; level < work.levels; ++level) {
    for (int i = work.first_of_level[level] + team.rank(); i < work.first_of_level[level + 1];
         i += team.size()) {
      current[work.order[i]] = Gather<Real, is_log>(work, current, work.order[i]);
    }
    team.Any(false);
  }
  if (work.levels > 0) return;

  auto* next = static_cast<Real*>(work.scratch);
  for (int state = team.rank(); state < work.states; state += team.size())
    current[state] = kUnreachable<Real>;
  // At the end both vectors are the same. No path has more arcs than there are states.
  bool changed = true;
  for (int round = 0; team.Any(changed) && round <= work.states + 1; ++round) {
    changed = false;
    for (int state = team.rank(); state < work.states; state += team.size()) {
      next[state] = Gather<Real, is_log>(work, current, state);
      changed = changed || next[state] != current[state];
    }
    Real* const spare = current;
    current = next;
    next = spare;
  }
}

template <typename Team>
BENCHWATCH_HOST_DEVICE void SolveDistances(const DistanceWork& work, Team team) {
  if (!work.is_log) return SolveDistances<float, false>(work, team);
  work.is_double ? SolveDistances<double, true>(work, team)
                 : SolveDistances<float, true>(work, team);
}

}  // namespace benchwatch::jobs::distance
