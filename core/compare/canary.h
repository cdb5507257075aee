#pragma once

// A canary is a change, such as a new driver, that some machines get before the others. Each of
// their cards is compared with itself, and the untouched machines show what would have changed
// anyway.

#include <string>
#include <vector>

#include "core/compare/comparison.h"

namespace benchwatch {

// The runs whose environment has all of `values`.
struct EnvironmentSide {
  std::string name;
  TextMap values;

  [[nodiscard]] bool Has(const Measurement& run) const;
};

// What a canary has one line for. The device of the key is the model of the GPU.
SeriesKey BenchmarkAndModel(const Measurement& run);

// The first of `sides` is the reference. It and the candidates get the `last` runs of each card in
// the machines that have run a candidate. The reference's runs on all other machines are the
// control, and become the history.
ComparisonInput SplitCanary(std::vector<Measurement> runs,
                            const std::vector<EnvironmentSide>& sides, int last);

// One match for each benchmark, GPU model and candidate, with the cards that have runs on both
// sides. The cards that lack runs of the candidate get a second match.
std::vector<Match> MatchCanary(const ComparisonInput& input);

}  // namespace benchwatch
