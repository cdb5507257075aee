#pragma once

// The words that the renderings of a comparison share. They hold users' text as it is.

#include <string>
#include <utility>
#include <vector>

#include "core/analysis/comparison/comparison.h"

namespace benchwatch {

// The six counts, with their titles.
std::vector<std::pair<std::string, std::int64_t>> TitledCounts(const Counts& counts);

// "main against branch-a, branch-b"
std::string DescribeSides(const Contest& contest);

// One sentence on what "significant" means here.
std::string DescribeMethod(const ComparisonSettings& settings);

// What a reader must know before trusting the verdicts: weak evidence, and other machines.
std::vector<std::string> Caveats(const ComparisonReport& report);

// The benchmark's label and, if there are several candidates, this one's name.
std::string NameOf(const Comparison& comparison, const ComparisonReport& report);

// "4.6% slower", "no significant change", "wrong: ...".
std::string DescribeVerdict(const Comparison& comparison, const ComparisonReport& report);

// "1391 -> 1455 us". These three are empty where there is no such thing.
std::string DescribeLevels(const Comparison& comparison, const ComparisonReport& report);
std::string SignedChange(const Comparison& comparison);      // "+4.60%"
std::string DescribeInterval(const Comparison& comparison);  // "+4.10% to +5.10%"

// "SGPR: 96 -> 98 (+2) | VGPR: 128 -> 120 (-8)"
std::string DescribeResources(const Comparison& comparison);

// A counter of one side. Empty if it has none.
std::string CounterText(const Figures& figures, const std::string& name);

// Those that were wrong, broke or could not be judged, including the strays.
std::vector<const Comparison*> Troubles(const ComparisonReport& report);

// `text` as it must be written to read the same in a Markdown paragraph or table, and to mention
// nobody.
std::string MarkdownText(std::string_view text);

}  // namespace benchwatch
