#include "core/report/comparison/phrases.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "core/base/text.h"
#include "core/base/units.h"
#include "core/model/change.h"
#include "core/model/wording.h"

namespace benchwatch {

std::vector<std::pair<std::string, std::int64_t>> TitledCounts(const Counts& counts) {
  return {{"Compared", counts.compared},
          {"Significant", counts.significant},
          {"Insignificant", counts.insignificant()},
          {"Not compared", counts.not_compared()},
          {"Reference only", counts.reference_only},
          {"Candidate only", counts.candidate_only}};
}

std::string DescribeSides(const Contest& contest) {
  std::vector<std::string> names;
  names.reserve(contest.candidates.size());
  for (const Side& side : contest.candidates) names.push_back(side.name);
  return Join(names, ", ") + " against " + contest.reference.name;
}

std::string DescribeMethod(const ComparisonSettings& settings) {
  if (settings.method == ComparisonSettings::Method::kMood) {
    return "Significant means p < 0.05 in Mood's median test on all samples.";
  }
  return fmt::format(
      "Significant means a change of at least {:g}% beyond the run-to-run noise, at a false "
      "discovery rate of {:g}%.",
      settings.min_change_percent, 100 * settings.false_discovery_rate);
}

std::vector<std::string> Caveats(const ComparisonReport& report) {
  constexpr std::size_t kMostMachineChanges = 8;
  std::int64_t weak = 0;
  std::int64_t blind = 0;
  for (const Comparison& comparison : report.comparisons) {
    if (!comparison.evidence) continue;
    blind += comparison.evidence->blind ? 1 : 0;
    weak += comparison.evidence->weak && !comparison.evidence->blind ? 1 : 0;
  }
  std::vector<std::string> caveats;
  if (weak > 0) {
    caveats.push_back(
        "Weak evidence for " + Count(weak, "comparison") +
        ": with one run a side, a run's luck passes as a change. Add runs or history.");
  }
  if (blind > 0) {
    caveats.push_back("Too few figures to tell a change from noise in " +
                      Count(blind, "comparison") + ". Add runs or history.");
  }
  if (std::vector<std::string> changes = report.machine_changes; !changes.empty()) {
    changes.resize(std::min(changes.size(), kMostMachineChanges));
    caveats.push_back("The machines differ (" + Join(changes, "; ") + ").");
  }
  return caveats;
}

std::string NameOf(const Comparison& comparison, const ComparisonReport& report) {
  const std::string& label = report.benchmarks[comparison.benchmark].labels.brief;
  const std::vector<Side>& candidates = report.contest.candidates;
  return candidates.size() == 1 ? label : label + " in " + candidates[comparison.candidate].name;
}

std::string DescribeVerdict(const Comparison& comparison, const ComparisonReport& report) {
  if (!comparison.evidence || comparison.verdict == Conclusion::kWrong) return comparison.detail;
  const Benchmark& benchmark = report.benchmarks[comparison.benchmark];
  const Evidence& evidence = *comparison.evidence;
  std::string text = evidence.blind ? "too few figures to tell" : "no significant change";
  if (comparison.significant) {
    text =
        comparison.verdict == Conclusion::kChanged
            ? "the same median, but another distribution"
            : DescribeShift(
                  {.key = benchmark.match.key, .unit = benchmark.unit, .better = benchmark.better},
                  evidence.before, evidence.after);
    if (evidence.weak) text += " (weak)";
  }
  return comparison.detail.empty() ? text : text + "; " + comparison.detail;
}

std::string DescribeLevels(const Comparison& comparison, const ComparisonReport& report) {
  if (!comparison.evidence) return "";
  return FormatValue(comparison.evidence->before) + " -> " +
         FormatQuantity(comparison.evidence->after, report.benchmarks[comparison.benchmark].unit);
}

std::string SignedChange(const Comparison& comparison) {
  const auto percent = comparison.change_percent();
  return percent ? fmt::format("{:+.2f}%", *percent) : "";
}

std::string DescribeInterval(const Comparison& comparison) {
  const std::optional<Evidence>& evidence = comparison.evidence;
  if (!evidence || !evidence->after_low || !evidence->after_high) return "";
  const auto low = PercentChange(evidence->before, *evidence->after_low);
  const auto high = PercentChange(evidence->before, *evidence->after_high);
  return low && high ? fmt::format("{:+.2f}% to {:+.2f}%", *low, *high) : "";
}

std::string DescribeResources(const Comparison& comparison) {
  std::vector<std::string> parts;
  parts.reserve(comparison.resources.size());
  for (const auto& [resource, before, after] : comparison.resources) {
    parts.push_back(fmt::format("{}: {} -> {}{} ({:+})", resource.title, before, after,
                                resource.suffix, after - before));
  }
  return Join(parts, " | ");
}

std::string CounterText(const Figures& figures, const std::string& name) {
  const auto found = figures.counters.find(name);
  return found == figures.counters.end() ? "" : fmt::format("{}", found->second);
}

std::vector<const Comparison*> Troubles(const ComparisonReport& report) {
  std::vector<const Comparison*> troubles;
  for (const auto* list : {&report.comparisons, &report.strays}) {
    for (const Comparison& comparison : *list) {
      if (comparison.broken || !comparison.evidence || comparison.verdict == Conclusion::kWrong)
        troubles.push_back(&comparison);
    }
  }
  std::stable_partition(troubles.begin(), troubles.end(),
                        [](auto* one) { return one->verdict == Conclusion::kWrong; });
  return troubles;
}

std::string MarkdownText(std::string_view text) {
  const std::string plain = " " + Printable(text) + " ";
  const auto is_word = [&plain](std::size_t at) {
    return std::isalnum(static_cast<unsigned char>(plain[at])) != 0;
  };
  std::string escaped;
  for (std::size_t at = 1; at + 1 < plain.size(); ++at) {
    const char c = plain[at];
    const bool within_word = is_word(at - 1) && is_word(at + 1);
    if (std::string_view("\\`*[]|~$").find(c) != std::string_view::npos ||
        (c == '_' && !within_word))
      escaped += '\\';
    escaped += c == '<' ? "&lt;" : (c == '&' ? "&amp;" : std::string(1, c));
    // A space of no width keeps a mention, an issue's number or an address from becoming a link.
    const std::string_view so_far(plain.data(), at + 1);
    if (c == '@' || c == '#' || so_far.ends_with(":/") || so_far.ends_with("www"))
      escaped += "&#8203;";
  }
  return escaped;
}

}  // namespace benchwatch
