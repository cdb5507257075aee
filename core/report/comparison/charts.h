#pragma once

#include <vector>

#include "core/compare/machines.h"
#include "core/report/comparison/renderings.h"

namespace benchwatch {

// What core/report/html/chart.js draws: a line for each of `benchmarks`, over all of its runs.
// Null if none of them has an ok run.
Json ChartOf(const std::vector<const Benchmark*>& benchmarks, const ComparisonInput& input,
             const ComparedMachines& machines, const ChartStyle& style);

}  // namespace benchwatch
