// rrperf's console, md and resource_md. No line of an entry begins with a user's text, so none can
// close a code block.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/base/text.h"
#include "core/report/comparison/phrases.h"
#include "core/report/comparison/renderings.h"

namespace benchwatch {
namespace {

std::string Entry(char sign, const std::string& finding, const Comparison& comparison,
                  const ComparisonReport& report) {
  const Labels& labels = report.benchmarks[comparison.benchmark].labels;
  std::string name = NameOf(comparison, report);
  if (labels.shortened) name += " | " + labels.problem + " | " + labels.solution;
  return fmt::format("{} {}\n\t{}\n", sign, Printable(finding), Printable(name));
}

std::string TimingEntries(const ComparisonReport& report) {
  std::string text;
  for (const Comparison& comparison : report.comparisons) {
    if (!comparison.significant || !comparison.evidence) continue;
    const auto percent = comparison.change_percent();
    std::string finding = fmt::format(
        "{} | p={:.4e} | {}", percent ? fmt::format("{:6.2f}%", std::abs(*percent)) : " from 0",
        comparison.evidence->p_value, DescribeLevels(comparison, report));
    if (const std::string interval = DescribeInterval(comparison);
        !interval.empty() && report.settings.method != ComparisonSettings::Method::kMood) {
      finding += " | 95% interval " + interval;
    }
    if (comparison.evidence->weak) finding += " | weak";
    const char sign = comparison.verdict == Conclusion::kImprovement
                          ? '+'
                          : (comparison.verdict == Conclusion::kRegression ? '-' : '!');
    text += Entry(sign, finding, comparison, report);
  }
  return text;
}

std::string ResourceEntries(const ComparisonReport& report) {
  std::string text;
  for (const Comparison& comparison : report.comparisons) {
    if (comparison.resources.empty()) continue;
    const bool rose =
        std::any_of(comparison.resources.begin(), comparison.resources.end(),
                    [](const ResourceChange& change) { return change.after > change.before; });
    text += Entry(rose ? '-' : '+', DescribeResources(comparison), comparison, report);
  }
  return text;
}

std::string TroubleEntries(const ComparisonReport& report) {
  std::string text;
  for (const Comparison* comparison : Troubles(report)) {
    text += Entry(comparison->verdict == Conclusion::kWrong ? '-' : '!', comparison->detail,
                  *comparison, report);
  }
  return text;
}

struct Section {
  const char* title;
  std::string entries;
  const char* all_clear = "";

  [[nodiscard]] std::string Plain() const {
    return entries.empty() ? AllClear() : fmt::format("\n{}:\n{}", title, entries);
  }
  [[nodiscard]] std::string Markdown() const {
    return entries.empty() ? AllClear()
                           : fmt::format("\n### {}\n\n```diff\n{}```\n", title, entries);
  }
  [[nodiscard]] std::string AllClear() const {
    return *all_clear == '\0' ? "" : fmt::format("\n{}\n", all_clear);
  }
};

Section Timings(const ComparisonReport& report) {
  return {"Significant changes", TimingEntries(report),
          report.counts.compared == 0 ? "Nothing was compared." : "No significant changes."};
}
Section Resources(const ComparisonReport& report) {
  return {"Resource changes", ResourceEntries(report), "No resource changes."};
}
Section Unjudged(const ComparisonReport& report) {
  return {"Wrong or not measured", TroubleEntries(report)};
}

}  // namespace

std::string RenderConsole(const ComparisonReport& report) {
  const Counts& counts = report.counts;
  std::string text = fmt::format("{}: {} compared, {} significant, {} not compared.\n",
                                 Printable(DescribeSides(report.contest)), counts.compared,
                                 counts.significant, counts.not_compared());
  for (const std::string& caveat : Caveats(report)) text += Printable(caveat) + "\n";
  return text + Unjudged(report).Plain() + Timings(report).Plain() + Resources(report).Plain();
}

std::string RenderMarkdown(const ComparisonReport& report) {
  std::string text =
      fmt::format("## Performance of {}\n\n", MarkdownText(DescribeSides(report.contest)));
  for (const auto& [title, count] : TitledCounts(report.counts))
    text += fmt::format("- {}: {}\n", title, count);
  text += "\n" + MarkdownText(DescribeMethod(report.settings)) + "\n";
  for (const std::string& caveat : Caveats(report)) text += "\n> " + MarkdownText(caveat) + "\n";
  return text + Unjudged(report).Markdown() + Timings(report).Markdown();
}

std::string RenderResourceMarkdown(const ComparisonReport& report) {
  return Resources(report).Markdown().substr(1);
}

}  // namespace benchwatch
