#include <fmt/core.h>

#include <algorithm>

#include "core/base/text.h"
#include "core/base/units.h"
#include "core/compare/gate.h"
#include "core/model/commits/commit_range.h"
#include "core/report/comparison/markdown.h"
#include "core/report/comparison/phrases.h"
#include "core/report/comparison/renderings.h"

namespace benchwatch {
namespace {

std::string Row(const Comparison& comparison, const ComparisonReport& report) {
  const auto quantity = [&](std::optional<double> level) {
    return level
               ? MarkdownText(FormatQuantity(*level, report.benchmarks[comparison.benchmark].unit))
               : "";
  };
  const std::string verdict = MarkdownText(DescribeVerdict(comparison, report));
  return fmt::format("| {} | {} | {} | {} | {} |\n", MarkdownText(NameOf(comparison, report)),
                     IsFault(comparison) ? "**" + verdict + "**" : verdict,
                     quantity(comparison.level_before()), quantity(comparison.level_after()),
                     DescribeInterval(comparison, report));
}

Listing ChangeTable(const Comparisons& comparisons, const ComparisonReport& report) {
  Listing table{
      "\n| Benchmark | Verdict | Baseline | Now | Change, 95% interval |\n"
      "| --- | --- | ---: | ---: | ---: |\n"};
  for (const Comparison* one : comparisons) table.entries.push_back({one, Row(*one, report)});
  return table;
}

Listing Titled(const std::string& title, Listing table) {
  table.opening = fmt::format("\n### {}\n{}", title, table.opening);
  return table;
}

Listing Folded(const std::string& summary, Listing table) {
  table.opening = fmt::format("\n<details><summary>{} {}</summary>\n{}", table.entries.size(),
                              summary, table.opening);
  table.closing = "\n</details>\n";
  return table;
}

// It says "no regression" only if everything was judged.
std::string Headline(const ComparisonReport& report) {
  const auto count = [&report](const auto& is) {
    return std::ranges::count_if(report.comparisons, is) +
           std::ranges::count_if(report.added_failures, is);
  };
  const auto count_of = [&count](Conclusion verdict) {
    return count([verdict](const Comparison& one) { return one.verdict == verdict; });
  };
  std::vector<std::string> parts;
  const auto add_noun = [&parts](std::int64_t number, const char* noun) {
    if (number > 0) parts.push_back(Count(number, noun));
  };
  const auto add_state = [&parts](std::int64_t number, const char* state) {
    if (number > 0) parts.push_back(fmt::format("{} {}", number, state));
  };
  add_noun(count_of(Conclusion::kWrong), "wrong result");
  add_noun(count_of(Conclusion::kRegression), "regression");
  if (const auto risen = count(HasFailingCounter); risen > 0)
    parts.push_back(Count(risen, "benchmark") + " with a higher counter");
  const bool is_fine = StatusOf(report) == ExitStatus::kFine;
  if (StatusOf(report) == ExitStatus::kNoVerdict) parts.emplace_back("no verdict");
  if (is_fine && IsComplete(report)) parts.emplace_back("no regression");
  add_noun(count(&Comparison::broken), "failed benchmark");
  add_state(std::ssize(report.missing), "missing");
  add_state(count([](const Comparison& one) {
              return one.verdict == Conclusion::kUnjudged && !one.broken;
            }),
            "not judged");
  if (!report.comparisons.empty()) add_state(std::ssize(report.added), "without a baseline");
  add_noun(count_of(Conclusion::kImprovement), "improvement");
  if (is_fine && !IsComplete(report)) add_state(count_of(Conclusion::kUnchanged), "unchanged");
  return Join(parts, ", ");
}

std::string DescribeReference(const ComparisonReport& report) {
  const std::string& name = report.input.reference.name;
  const MergeBase base = report.settings.merge_base.value_or(MergeBase());
  if (base.commit.empty()) return name;
  return fmt::format("{} at the merge base {}", name,
                     DescribeCommit(base.commit, CommitFacts{.subject = base.subject}));
}

}  // namespace

std::string RenderPullRequest(const ComparisonReport& report) {
  Comparisons notable = WrongOrUnjudged(report);
  std::ranges::copy(SignificantChanges(report), std::back_inserter(notable));
  std::ranges::stable_sort(
      notable, {}, [](const Comparison* one) { return std::pair(Urgency(*one), one->benchmark); });
  notable.erase(std::unique(notable.begin(), notable.end()), notable.end());
  const Comparisons unchanged = Select(report.comparisons, [](const Comparison& one) {
    return one.verdict == Conclusion::kUnchanged;
  });

  const std::string& revision = report.input.candidates.front().revision;
  const std::string head = fmt::format("## Benchmarks: {}\n\n{}{} checked against {}. {}\n{}",
                                       Headline(report), Count(report.counts.compared, "benchmark"),
                                       revision.empty() ? "" : " of " + MarkdownText(revision),
                                       MarkdownText(DescribeReference(report)),
                                       DescribeMethod(report.settings), MarkdownCaveats(report));
  return FitComment(
      head,
      {ChangeTable(notable, report),
       Titled("Missing from these results", ChangeTable(Select(report.missing), report)),
       ResourceTable(report),
       Folded("without a significant change", ChangeTable(unchanged, report)),
       Folded("without a baseline", ChangeTable(Select(report.added), report))},
      report);
}

}  // namespace benchwatch
