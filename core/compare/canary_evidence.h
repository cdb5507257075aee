#pragma once

#include "core/compare/comparison.h"

namespace benchwatch {

// Tests a match from MatchCanary: the mean change of its machines, less that of the control over
// the same hours. Sets `comparison.canary`, and perhaps its detail and its doubt.
Evidence TestCanary(const Benchmark& benchmark, const ComparisonSettings& settings,
                    Comparison& comparison);

}  // namespace benchwatch
