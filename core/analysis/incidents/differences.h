#pragma once

#include <span>
#include <vector>

#include "core/analysis/detection/point.h"
#include "core/model/incident.h"

namespace benchwatch {

// What was recorded differently in the `bad` runs than in the `good`, the likeliest cause first.
// Both are oldest first. Whatever also varies within either group is left out, apart from the
// commit. The hashes of the program are left to WeighCodeEvidence.
std::vector<Difference> FindDifferences(std::span<const PlacedRun> good,
                                        std::span<const PlacedRun> bad);

// Adds what held the `bad` runs back, if they say. Its `before` is empty unless that has changed.
void AddLimiter(std::span<const PlacedRun> good, std::span<const PlacedRun> bad,
                std::vector<Difference>& differences);

// Whether `run` has the newer side of `difference`.
bool Shows(const Measurement& run, const Difference& difference);
// Whether `run` has the older side.
bool ShowsOldValue(const Measurement& run, const Difference& difference);

// The counters that both have, with other values. `place` is left to the caller.
std::vector<CounterChange> CompareCounters(const NumberMap& before, const NumberMap& after);

// Every change of a counter between neighbours among the `runs` that count.
std::vector<CounterChange> FindCounterChanges(std::span<const RunSummary> runs);

}  // namespace benchwatch
