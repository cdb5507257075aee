// A canary's table, which has a line for each benchmark whether it changed or not.

#include <fmt/core.h>

#include "core/base/text.h"
#include "core/compare/gate.h"
#include "core/report/comparison/markdown.h"
#include "core/report/comparison/phrases.h"
#include "core/report/comparison/renderings.h"
#include "core/report/table.h"

namespace benchwatch {
namespace {

std::vector<std::string> CanaryCells(const Comparison& one, const ComparisonReport& report) {
  const CanaryFigures figures = one.canary.value_or(CanaryFigures());
  const bool is_unchanged = one.verdict == Conclusion::kUnchanged;
  return {
      NameOf(one, report),
      DescribeVerdict(one, report) + (is_unchanged ? " (" + DescribeChange(one, report) + ")" : ""),
      DescribeLevels(one, report),
      DescribeInterval(one, report),
      one.canary ? fmt::format("{} in {}", figures.cards, Count(figures.hosts, "host")) : "",
      DescribeControl(one, report)};
}

Comparisons CanaryLines(const ComparisonReport& report) {
  Comparisons lines;
  for (const auto* list :
       {&report.comparisons, &report.added_failures, &report.missing, &report.added}) {
    for (const Comparison& one : *list) lines.push_back(&one);
  }
  return lines;
}

}  // namespace

std::string RenderCanaryTable(const ComparisonReport& report) {
  Table table({{"BENCHMARK"}, {"VERDICT"}, {"LEVEL"}, {"95% INTERVAL"}, {"CARDS"}, {"CONTROL"}});
  for (const Comparison* one : CanaryLines(report)) {
    std::vector<std::string> cells = CanaryCells(*one, report);
    // A reason would make the column wide for every line.
    const std::size_t reason = cells[1].find_first_of(";:");
    const std::string note = reason == std::string::npos ? "" : cells[1].substr(reason + 1);
    cells[1].erase(std::min(reason, cells[1].size()));
    table.AddRow(std::move(cells));
    if (!note.empty()) table.AddNote(std::string(Trim(note)));
  }
  return "\n" + table.Render();
}

std::string RenderCanaryMarkdown(const std::string& head, const ComparisonReport& report) {
  Listing table{
      "\n| Benchmark | Verdict | Level | 95% interval | Cards | Control |\n"
      "| --- | --- | ---: | ---: | ---: | ---: |\n"};
  for (const Comparison* one : CanaryLines(report)) {
    std::vector<std::string> cells = CanaryCells(*one, report);
    for (std::string& cell : cells) cell = MarkdownText(cell);
    if (IsFault(*one)) cells[1] = "**" + cells[1] + "**";
    table.entries.push_back({one, "| " + Join(cells, " | ") + " |\n"});
  }
  return FitComment(head, {table, ResourceTable(report)}, report);
}

}  // namespace benchwatch
