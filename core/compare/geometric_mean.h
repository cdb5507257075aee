#pragma once

#include <vector>

#include "core/compare/comparison.h"

namespace benchwatch {

// The geometric mean of each candidate's changes. Every benchmark has the same weight, however many
// cards ran it. All means cover the same benchmarks: those with ok runs above zero on every side,
// and no run that was wrong or failed. The list is empty if there is no such benchmark.
std::vector<GeometricMean> GeometricMeans(const ComparisonReport& report);

}  // namespace benchwatch
