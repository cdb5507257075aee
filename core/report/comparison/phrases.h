#pragma once

// The text that all formats of a comparison share. Users' text in it is not escaped.

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "core/compare/comparison.h"

namespace benchwatch {

using Comparisons = std::vector<const Comparison*>;

// The comparisons that `keep` accepts, or all of them if there is no `keep`.
Comparisons Select(const std::vector<Comparison>& all,
                   const std::function<bool(const Comparison&)>& keep = nullptr);

// The significant comparisons, except the wrong ones.
Comparisons SignificantChanges(const ComparisonReport& report);

// The comparisons that were wrong, failed or could not be judged, with the wrong ones first.
Comparisons WrongOrUnjudged(const ComparisonReport& report);

// Titled lists of the wrong or unjudged comparisons, and of what only one side has. No list is
// empty.
std::vector<std::pair<const char*, Comparisons>> UnjudgedSections(const ComparisonReport& report);

// Lower for what a reader should see first.
int Urgency(const Comparison& comparison);

// The counts, with their titles. Those of wrong and unjudged benchmarks are left out if they are 0.
std::vector<std::pair<std::string, std::int64_t>> TitledCounts(const Counts& counts);

// "branch-a, branch-b against main"
std::string DescribeSides(const ComparisonInput& input);

// One sentence on what "significant" means here.
std::string DescribeMethod(const ComparisonSettings& settings);

// What a reader must know before trusting the verdicts: weak evidence or other machines, say.
std::vector<std::string> Caveats(const ComparisonReport& report);

// Each says that nothing changed, and among how many benchmarks. It is empty if something changed;
// ResourceAllClear is also empty if no resources were compared.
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

// "0.02% slower in 6 hosts", or "none": how the control of a canary moved.
std::string DescribeControl(const Comparison& comparison, const ComparisonReport& report);

// A sentence for each candidate's geometric mean. There are none for a suite of one benchmark.
std::vector<std::string> DescribeMeans(const ComparisonReport& report);

// "in 2 of 10 runs", for evidence that has slow runs.
std::string DescribeSlowRuns(const Comparison& comparison);

// "SGPR: 96 -> 98 (+2) | VGPR: 128 -> 120 (-8)"
std::string DescribeResources(const Comparison& comparison);

// A counter of one side. Empty if it has none.
std::string CounterText(const SideSummary& figures, const std::string& name);

}  // namespace benchwatch
