#include "core/report/comparison/phrases.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "core/base/collect.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/compare/gate.h"
#include "core/model/change.h"
#include "core/model/wording/series_names.h"

namespace benchwatch {
namespace {

std::string DescribeMove(const Benchmark& benchmark, double before, double after) {
  return DescribeShift(
      {.key = benchmark.match.key, .unit = benchmark.unit, .better = benchmark.better}, before,
      after);
}

std::string DescribePercent(const Benchmark& benchmark, double percent) {
  if (std::abs(percent) < 0.005) return "0.00%";
  // A move from zero is given without a percentage: "slower", "faster", "worse" or "better".
  return fmt::format("{:.2f}% {}", std::abs(percent), DescribeMove(benchmark, 0, percent));
}

std::string DescribeEvidence(const Comparison& comparison, const Benchmark& benchmark) {
  const Evidence& evidence = *comparison.evidence;
  if (comparison.verdict == Conclusion::kUnchanged) return "no significant change";
  if (comparison.verdict == Conclusion::kChanged)
    return "the same median, but another distribution";
  std::string move = DescribeMove(benchmark, evidence.before, evidence.after);
  if (evidence.slow_runs > 0) move += " " + DescribeSlowRuns(comparison);
  if (comparison.significant) return evidence.weak ? move + " (weak)" : move;
  if (comparison.broken) return "not judged";
  if (!comparison.doubt.empty())
    return "not judged: it looks " + move + ", but " + comparison.doubt;
  return "not judged: too few figures to tell" +
         (evidence.before == evidence.after ? "" : " whether it is really " + move);
}

std::vector<std::string> DescribeOddCards(const ComparisonReport& report) {
  std::set<std::string> names;
  for (const Benchmark& benchmark : report.benchmarks) {
    for (const auto& [place, ratio] : benchmark.match.odd_cards) {
      names.insert(fmt::format("{} on {} ({})", Label(benchmark.match.key), DescribeLocation(place),
                               DescribeMove(benchmark, 1, ratio)));
    }
  }
  return {names.begin(), names.end()};
}

bool HasResourcesOnBothSides(const Comparison& comparison) {
  return std::ranges::any_of(kResources, [&comparison](const Resource& resource) {
    return comparison.before.counters.contains(resource.counter) &&
           comparison.after.counters.contains(resource.counter);
  });
}

std::string DescribeMean(const GeometricMean& mean) {
  const auto describe = [&mean](double percent) {
    const char* speed = percent > 0 ? "slower" : "faster";
    const char* other = percent > 0 ? "worse" : "better";
    const std::string size = fmt::format("{:.2f}%", std::abs(percent));
    return size == "0.00%" ? size : size + " " + (mean.is_speed ? speed : other);
  };
  const std::string text = describe(mean.percent_worse);
  if (!mean.low || !mean.high) return text + "; an interval needs more runs";
  return fmt::format("{}, 95% interval {} to {}{}", text, describe(*mean.low), describe(*mean.high),
                     mean.weak ? " (weak)" : "");
}

}  // namespace

Comparisons Select(const std::vector<Comparison>& all,
                   const std::function<bool(const Comparison&)>& keep) {
  Comparisons kept;
  for (const Comparison& one : all) {
    if (!keep || keep(one)) kept.push_back(&one);
  }
  return kept;
}

Comparisons SignificantChanges(const ComparisonReport& report) {
  return Select(report.comparisons, [](const Comparison& one) {
    return one.significant && one.verdict != Conclusion::kWrong;
  });
}

Comparisons WrongOrUnjudged(const ComparisonReport& report) {
  Comparisons found = Select(report.comparisons, [](const Comparison& one) {
    return one.broken || one.verdict == Conclusion::kUnjudged || one.verdict == Conclusion::kWrong;
  });
  for (const Comparison& failure : report.added_failures) found.push_back(&failure);
  std::ranges::stable_partition(found,
                                [](auto* one) { return one->verdict == Conclusion::kWrong; });
  return found;
}

std::vector<std::pair<const char*, Comparisons>> UnjudgedSections(const ComparisonReport& report) {
  std::vector<std::pair<const char*, Comparisons>> gaps{
      {"Wrong, failed or not judged", WrongOrUnjudged(report)},
      {"Missing from the candidate", Select(report.missing)},
      {"Only in the candidate", Select(report.added)}};
  std::erase_if(gaps, [](const auto& gap) { return gap.second.empty(); });
  return gaps;
}

int Urgency(const Comparison& comparison) {
  if (comparison.verdict == Conclusion::kWrong) return 0;
  if (comparison.verdict == Conclusion::kRegression || HasFailingCounter(comparison)) return 1;
  if (comparison.broken) return 2;
  return comparison.verdict == Conclusion::kUnjudged ? 3 : 4;
}

std::vector<std::pair<std::string, std::int64_t>> TitledCounts(const Counts& counts) {
  std::vector<std::pair<std::string, std::int64_t>> titled{{"Compared", counts.compared},
                                                           {"Significant", counts.significant},
                                                           {"Insignificant", counts.insignificant}};
  if (counts.wrong > 0) titled.emplace_back("Wrong", counts.wrong);
  if (counts.unjudged > 0) titled.emplace_back("Not judged", counts.unjudged);
  titled.insert(titled.end(), {{"Not compared", counts.not_compared()},
                               {"Reference only", counts.reference_only},
                               {"Candidate only", counts.candidate_only}});
  return titled;
}

std::string DescribeSides(const ComparisonInput& input) {
  const auto names = Collect(input.candidates, &Side::name);
  return Join(names, ", ") + " against " + input.reference.name;
}

std::string DescribeMethod(const ComparisonSettings& settings) {
  if (settings.method == ComparisonSettings::Method::kMood) {
    std::string text =
        "Significant means a p-value below 0.05 in Mood's median test on all samples";
    if (settings.min_change_percent)
      text += fmt::format(", for a change of at least {:g}%", *settings.min_change_percent);
    if (settings.false_discovery_rate)
      text +=
          fmt::format(", at a false discovery rate of {:g}%", 100 * *settings.false_discovery_rate);
    return text + ".";
  }
  return fmt::format(
      "{}Significant means a change of at least {:g}% beyond the run-to-run noise, at a false "
      "discovery rate of {:g}%.",
      settings.method == ComparisonSettings::Method::kCanary
          ? "Each card is compared with itself, less the change of the untouched machines. "
          : "",
      *settings.min_change_percent, 100 * *settings.false_discovery_rate);
}

std::vector<std::string> Caveats(const ComparisonReport& report) {
  std::int64_t weak = 0;
  std::int64_t too_few = 0;
  std::int64_t no_control = 0;
  for (const Comparison& comparison : report.comparisons) {
    if (comparison.canary && comparison.canary->control_hosts == 0) ++no_control;
    if (!comparison.evidence || !comparison.doubt.empty()) continue;
    if (comparison.verdict == Conclusion::kUnjudged && !comparison.broken) {
      ++too_few;
    } else if (comparison.evidence->weak) {
      ++weak;
    }
  }
  std::vector<std::string> caveats = report.input.notes;
  if (weak > 0) {
    caveats.push_back("Weak evidence for " + Count(weak, "comparison") +
                      ": with one run a side, noise can look like a change. Add runs or history.");
  }
  if (too_few > 0) {
    caveats.push_back("Too few figures to tell a change from noise in " +
                      Count(too_few, "comparison") + ". Add runs or history.");
  }
  if (no_control > 0) {
    caveats.push_back("No untouched machine ran " + Count(no_control, "benchmark") +
                      " in the same hours, so a change there may have another cause.");
  }
  if (const std::vector<std::string> names = UncheckedCounters(report); !names.empty()) {
    caveats.push_back("These counters could not be checked, because a side does not report them: " +
                      FirstFew(names) + ".");
  }
  if (!report.machine_changes.empty()) {
    const bool is_canary = report.settings.method == ComparisonSettings::Method::kCanary;
    caveats.push_back((is_canary ? "The machines changed (" : "The machines differ (") +
                      FirstFew(report.machine_changes) + ").");
  }
  if (const std::vector<std::string> odd = DescribeOddCards(report); !odd.empty()) {
    caveats.push_back(
        "These cards of the reference are far from the others in their machine, and "
        "were left out: " +
        FirstFew(odd) + ".");
  }
  return caveats;
}

std::string TimingAllClear(const ComparisonReport& report) {
  if (!SignificantChanges(report).empty()) return "";
  if (IsComplete(report)) return "No significant changes.";
  if (report.comparisons.empty()) return "Nothing was compared.";
  const auto judged =
      std::ranges::count(report.comparisons, Conclusion::kUnchanged, &Comparison::verdict);
  if (judged == 0) return "No change in performance could be judged.";
  return fmt::format("The {} that could be judged did not change significantly.",
                     Count(judged, "benchmark"));
}

std::string ResourceAllClear(const ComparisonReport& report) {
  const auto known = std::ranges::count_if(report.comparisons, HasResourcesOnBothSides);
  const auto is_same = [](const Comparison& one) { return one.resources.empty(); };
  if (known == 0 || !std::ranges::all_of(report.comparisons, is_same)) return "";
  if (known == std::ssize(report.comparisons) && report.missing.empty())
    return "No resource changes.";
  return fmt::format("No resource changes in the {} with resources on both sides.",
                     Count(known, "benchmark"));
}

std::string NameOf(const Comparison& comparison, const ComparisonReport& report) {
  const std::string& label = report.benchmarks[comparison.benchmark].labels.brief;
  const std::vector<Side>& candidates = report.input.candidates;
  return candidates.size() == 1 ? label : label + " in " + candidates[comparison.candidate].name;
}

std::string DescribeVerdict(const Comparison& comparison, const ComparisonReport& report) {
  const Benchmark& benchmark = report.benchmarks[comparison.benchmark];
  const std::string& detail = comparison.detail;
  if (benchmark.match.candidates[comparison.candidate].empty())
    return detail.empty() ? "missing" : "missing: " + detail;
  if (!comparison.evidence || comparison.verdict == Conclusion::kWrong)
    return detail.empty() ? "nothing to compare it with" : detail;
  return DescribeEvidence(comparison, benchmark) + (detail.empty() ? "" : "; " + detail);
}

std::string DescribeLevels(const Comparison& comparison, const ComparisonReport& report) {
  const std::string& unit = report.benchmarks[comparison.benchmark].unit;
  const auto before = comparison.level_before();
  const auto after = comparison.level_after();
  if (before && after) return FormatValue(*before) + " -> " + FormatQuantity(*after, unit);
  if (before) return "was " + FormatQuantity(*before, unit);
  return after ? "now " + FormatQuantity(*after, unit) : "";
}

std::string DescribeChange(const Comparison& comparison, const ComparisonReport& report) {
  const auto percent = comparison.change_percent();
  return percent ? DescribePercent(report.benchmarks[comparison.benchmark], *percent) : "";
}

std::string DescribeInterval(const Comparison& comparison, const ComparisonReport& report) {
  const std::optional<Evidence>& evidence = comparison.evidence;
  if (!evidence || !evidence->after_low || !evidence->after_high) return "";
  const auto low = PercentChange(evidence->before, *evidence->after_low);
  const auto high = PercentChange(evidence->before, *evidence->after_high);
  if (!low || !high) return "";
  const Benchmark& benchmark = report.benchmarks[comparison.benchmark];
  if (*low > 0) return fmt::format("{:.2f}% to {}", *low, DescribePercent(benchmark, *high));
  if (*high < 0) return fmt::format("{:.2f}% to {}", -*high, DescribePercent(benchmark, *low));
  const auto [best, worst] =
      benchmark.better == Better::kLower ? std::pair(*low, *high) : std::pair(*high, *low);
  return DescribePercent(benchmark, best) + " to " + DescribePercent(benchmark, worst);
}

std::string DescribeControl(const Comparison& comparison, const ComparisonReport& report) {
  if (!comparison.canary) return "";
  const CanaryFigures& figures = *comparison.canary;
  if (figures.control_hosts == 0) return "none";
  return DescribePercent(report.benchmarks[comparison.benchmark], figures.control_percent) +
         " in " + Count(figures.control_hosts, "host");
}

std::vector<std::string> DescribeMeans(const ComparisonReport& report) {
  std::vector<std::string> sentences;
  for (const GeometricMean& mean : report.means) {
    if (mean.benchmarks < 2) continue;
    const std::vector<Side>& candidates = report.input.candidates;
    const std::int64_t all = mean.benchmarks + mean.left_out;
    sentences.push_back(fmt::format(
        "Geometric mean of {}{}{}: {}.",
        mean.left_out > 0 ? fmt::format("{} of ", mean.benchmarks) : "", Count(all, "benchmark"),
        candidates.size() > 1 ? " in " + candidates[mean.candidate].name : "", DescribeMean(mean)));
  }
  return sentences;
}

std::string DescribeSlowRuns(const Comparison& comparison) {
  return fmt::format("in {} of {} runs", comparison.evidence->slow_runs, comparison.after.runs);
}

std::string DescribeResources(const Comparison& comparison) {
  const auto parts = Collect(comparison.resources, [](const ResourceChange& change) {
    return fmt::format("{}: {} -> {}{} ({:+}{})", change.title, change.before, change.after,
                       change.suffix, change.after - change.before,
                       change.in_doubt ? ", perhaps already at the merge base" : "");
  });
  return Join(parts, " | ");
}

std::string CounterText(const SideSummary& figures, const std::string& name) {
  const auto found = figures.counters.find(name);
  return found == figures.counters.end() ? "" : fmt::format("{}", found->second);
}

}  // namespace benchwatch
