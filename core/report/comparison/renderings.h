#pragma once

// A comparison in each of its formats. Users' text stays text in all of them, all of them name
// what was wrong, missing or not judged, and all Markdown fits in a comment on GitHub.

#include <string>

#include "core/compare/comparison.h"
#include "core/json/json.h"

namespace benchwatch {

// rrperf's switches for its charts.
struct ChartStyle {
  bool by_commit = false;
  bool normalize = false;
  bool y_zero = false;
  bool plot_median = false;
  bool plot_min = false;
  bool exclude_boxplot = false;
  bool group_results = false;
};

std::string RenderConsole(const ComparisonReport& report);
std::string RenderMarkdown(const ComparisonReport& report);
std::string RenderResourceMarkdown(const ComparisonReport& report);
std::string RenderGemmTable(const ComparisonReport& report);

// The parts of the console's and of Markdown's report that differ for a canary.
std::string RenderCanaryTable(const ComparisonReport& report);
std::string RenderCanaryMarkdown(const std::string& head, const ComparisonReport& report);

// The caveats, and whatever was wrong, missing or not judged, as the console shows them.
std::string RenderConsoleFootnotes(const ComparisonReport& report);

// A fragment with no scripts or style sheet.
std::string RenderEmailHtml(const ComparisonReport& report);

// A whole page that loads nothing.
std::string RenderHtml(const ComparisonReport& report, const ChartStyle& style);

// Markdown for a comparison with a baseline.
std::string RenderPullRequest(const ComparisonReport& report);

Json ToJson(const ComparisonReport& report);

}  // namespace benchwatch
