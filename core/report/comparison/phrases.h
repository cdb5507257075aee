#pragma once

// The words that the renderings of a comparison share. They hold users' text as it is.

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "core/compare/comparison.h"

namespace benchwatch {

using Comparisons = std::vector<const Comparison*>;

// Those of `all` that `keep` accepts, or every one if there is no `keep`.
Comparisons Select(const std::vector<Comparison>& all,
                   const std::function<bool(const Comparison&)>& keep = nullptr);

// The significant ones, without the wrong.
Comparisons SignificantChanges(const ComparisonReport& report);

// Those that were wrong, broke or could not be judged, including the strays. The wrong come first.
Comparisons Troubles(const ComparisonReport& report);

// The troubles, and what only one side has, as lists with their titles. No list is empty.
std::vector<std::pair<const char*, Comparisons>> TitledGaps(const ComparisonReport& report);

// Lower for what a reader should see first.
int Urgency(const Comparison& comparison);

// The counts, with their titles. Those of wrong and unjudged benchmarks are left out if they are 0.
std::vector<std::pair<std::string, std::int64_t>> TitledCounts(const Counts& counts);

// "main against branch-a, branch-b"
std::string DescribeSides(const ComparisonInput& input);

// One sentence on what "significant" means here.
std::string DescribeMethod(const ComparisonSettings& settings);

// What a reader must know before trusting the verdicts: weak evidence or other machines, say.
std::vector<std::string> Caveats(const ComparisonReport& report);

// A sentence that says that nothing changed, and of how much that is known. Each is empty if
// something did change, and the second also if no resources were compared.
std::string TimingAllClear(const ComparisonReport& report);
std::string ResourceAllClear(const ComparisonReport& report);

// The benchmark's label and, if there are several candidates, this one's name.
std::string NameOf(const Comparison& comparison, const ComparisonReport& report);

// "4.6% slower", "no significant change", "wrong: ...", "missing".
std::string DescribeVerdict(const Comparison& comparison, const ComparisonReport& report);

// "1391 -> 1455 us", "4.60% slower" and "4.10% to 5.10% slower". Each is empty where there is no
// such thing. They have words in place of signs, because a rise is a loss in a time and a gain in a
// rate.
std::string DescribeLevels(const Comparison& comparison, const ComparisonReport& report);
std::string DescribeChange(const Comparison& comparison, const ComparisonReport& report);
std::string DescribeInterval(const Comparison& comparison, const ComparisonReport& report);

// "in 2 of 10 runs", for evidence that has slow runs.
std::string DescribeSlowRuns(const Comparison& comparison);

// "SGPR: 96 -> 98 (+2) | VGPR: 128 -> 120 (-8)"
std::string DescribeResources(const Comparison& comparison);

// A counter of one side. Empty if it has none.
std::string CounterText(const Figures& figures, const std::string& name);

}  // namespace benchwatch
