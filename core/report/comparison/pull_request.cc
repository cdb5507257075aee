#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/base/text.h"
#include "core/base/units.h"
#include "core/report/comparison/phrases.h"
#include "core/report/comparison/renderings.h"

namespace benchwatch {
namespace {

// Four lists of this size stay under the 65,536 characters of a GitHub comment.
constexpr std::size_t kListBytes = 14'000;
constexpr std::size_t kCellBytes = 300;

std::string Cell(const std::string& text) {
  return MarkdownText(text.size() > kCellBytes ? text.substr(0, kCellBytes) + "..." : text);
}

std::string Limited(const std::vector<std::string>& lines) {
  std::string text;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    if (text.size() > kListBytes) return text + fmt::format("\nAnd {} more.\n", lines.size() - i);
    text += lines[i] + "\n";
  }
  return text;
}

std::string Table(const std::vector<const Comparison*>& comparisons,
                  const ComparisonReport& report) {
  std::vector<std::string> rows;
  for (const Comparison* comparison : comparisons) {
    const std::string& unit = report.benchmarks[comparison->benchmark].unit;
    const auto& evidence = comparison->evidence;
    const std::string verdict = Cell(DescribeVerdict(*comparison, report));
    const bool is_bad =
        comparison->verdict == Conclusion::kRegression || comparison->verdict == Conclusion::kWrong;
    rows.push_back(fmt::format("| {} | {} | {} | {} | {} |", Cell(NameOf(*comparison, report)),
                               is_bad ? "**" + verdict + "**" : verdict,
                               evidence ? Cell(FormatQuantity(evidence->before, unit)) : "",
                               evidence ? Cell(FormatQuantity(evidence->after, unit)) : "",
                               DescribeInterval(*comparison)));
  }
  return "\n| Benchmark | Verdict | Baseline | Now | Change, 95% interval |\n| --- | --- | ---: | "
         "---: | ---: |\n" +
         Limited(rows);
}

std::string Folded(const std::string& summary, const std::string& body) {
  return fmt::format("\n<details><summary>{}</summary>\n{}\n</details>\n", summary, body);
}

std::string Headline(const std::vector<const Comparison*>& all, const ComparisonReport& report) {
  std::vector<std::string> parts;
  const auto mention = [&](const char* noun, const auto& is) {
    if (const auto count = std::count_if(all.begin(), all.end(), is); count > 0)
      parts.push_back(Count(count, noun));
  };
  mention("wrong result", [](auto* one) { return one->verdict == Conclusion::kWrong; });
  mention("regression", [](auto* one) { return one->verdict == Conclusion::kRegression; });
  if (parts.empty())
    parts.emplace_back(StatusOf(report) == ExitStatus::kFine ? "no regression" : "no verdict");
  mention("failed benchmark", [](auto* one) { return one->broken; });
  mention("improvement", [](auto* one) { return one->verdict == Conclusion::kImprovement; });
  return Join(parts, ", ");
}

}  // namespace

std::string RenderPullRequest(const ComparisonReport& report) {
  std::vector<const Comparison*> notable;
  std::vector<const Comparison*> rest;
  std::vector<std::string> resources;
  notable.reserve(report.strays.size());
  for (const Comparison& stray : report.strays) notable.push_back(&stray);
  for (const Comparison& comparison : report.comparisons) {
    (comparison.significant || comparison.broken || comparison.verdict == Conclusion::kWrong
         ? notable
         : rest)
        .push_back(&comparison);
    if (comparison.resources.empty()) continue;
    resources.push_back("| " + Cell(NameOf(comparison, report)) + " | " +
                        Cell(DescribeResources(comparison)) + " |");
  }
  const auto urgency = [](const Comparison* one) {
    return one->verdict == Conclusion::kWrong
               ? 0
               : (one->verdict == Conclusion::kRegression ? 1 : (one->broken ? 2 : 3));
  };
  std::stable_sort(notable.begin(), notable.end(),
                   [&](auto* a, auto* b) { return urgency(a) < urgency(b); });

  std::string text =
      fmt::format("## Benchmarks: {}\n\n{} checked against {}. {}\n", Headline(notable, report),
                  Count(report.counts.compared, "benchmark"), Cell(report.contest.reference.name),
                  DescribeMethod(report.settings));
  for (const std::string& caveat : Caveats(report)) text += "\n> " + Cell(caveat) + "\n";
  if (!notable.empty()) text += Table(notable, report);
  if (!resources.empty())
    text += "\n| Benchmark | Resources |\n| --- | --- |\n" + Limited(resources);
  if (!rest.empty())
    text +=
        Folded(fmt::format("{} without a significant change", rest.size()), Table(rest, report));
  std::vector<std::string> unknown;
  for (const Benchmark& benchmark : report.benchmarks) {
    if (benchmark.match.reference.empty())
      unknown.push_back("| " + Cell(benchmark.labels.brief) + " |");
  }
  if (!unknown.empty()) {
    text += Folded(fmt::format("{} without a baseline on this machine", unknown.size()),
                   "\n| Benchmark |\n| --- |\n" + Limited(unknown));
  }
  return text;
}

}  // namespace benchwatch
