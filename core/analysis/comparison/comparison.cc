#include "core/analysis/comparison/comparison.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <set>

#include "core/analysis/comparison/machines.h"
#include "core/analysis/statistics.h"
#include "core/base/units.h"
#include "core/model/change.h"

namespace benchwatch {
namespace {

using Method = ComparisonSettings::Method;

constexpr double kRrperfThreshold = 0.05;

RunSamples SamplesOf(const Runs& runs, const std::string& unit) {
  RunSamples samples;
  for (const Measurement* run : runs) {
    if (auto usable = UsableSamples(*run, unit); !usable.empty())
      samples.push_back(std::move(usable));
  }
  return samples;
}

Past PastOf(const RunSamples& runs) {
  std::vector<double> medians;
  medians.reserve(runs.size());
  for (const std::vector<double>& run : runs) medians.push_back(Median(run));
  return Recall(medians);
}

Figures FiguresOf(const Runs& runs, const RunSamples& samples) {
  std::vector<double> all;
  for (const std::vector<double>& run : samples) all.insert(all.end(), run.begin(), run.end());
  Figures figures{.runs = std::ssize(samples), .samples = std::ssize(all)};
  if (!all.empty()) {
    figures.mean = Mean(all);
    figures.median = Median(all);
  }
  for (const Measurement* run : runs) {
    if (!run->counters.empty()) figures.counters = run->counters;
    if (const auto time = run->telemetry.find("generate_ns"); time != run->telemetry.end())
      figures.counters[time->first] = time->second;
  }
  return figures;
}

// The unit and direction are those of the first run that has samples.
Benchmark Describe(Match match, Labels labels) {
  Runs runs = match.reference;
  for (const Runs& more : match.candidates) runs.insert(runs.end(), more.begin(), more.end());
  const auto sampled =
      std::find_if(runs.begin(), runs.end(), [](auto* run) { return !run->samples.empty(); });
  const Measurement& first = **(sampled == runs.end() ? runs.begin() : sampled);
  return {std::move(match), std::move(labels), first.unit,
          first.better.value_or(DefaultBetter(first.unit))};
}

std::vector<Benchmark> InOrder(std::vector<Match> matches, const ComparisonSettings& settings) {
  std::vector<SeriesKey> keys;
  keys.reserve(matches.size());
  for (const Match& match : matches) keys.push_back(match.key);
  std::vector<Labels> labels = LabelAll(keys);
  std::vector<std::pair<std::size_t, std::size_t>> order;
  order.reserve(keys.size());
  for (std::size_t i = 0; i < keys.size(); ++i)
    order.emplace_back(PriorityOf(keys[i], settings.priorities), i);
  std::sort(order.begin(), order.end(), [&labels](const auto& a, const auto& b) {
    if (a.first != b.first) return a.first < b.first;
    // As people sort, with 512 before 1024.
    int sign = strverscmp(labels[a.second].problem.c_str(), labels[b.second].problem.c_str());
    if (sign == 0)
      sign = strverscmp(labels[a.second].solution.c_str(), labels[b.second].solution.c_str());
    return sign != 0 ? sign < 0 : a.second < b.second;
  });
  std::vector<Benchmark> benchmarks;
  benchmarks.reserve(order.size());
  for (const auto& [priority, i] : order)
    benchmarks.push_back(Describe(std::move(matches[i]), std::move(labels[i])));
  return benchmarks;
}

// Notes the worst thing that happened to one of the candidate's runs.
void NoteOutcomes(const Benchmark& benchmark, Comparison& comparison) {
  for (const Measurement* run : benchmark.match.candidates[comparison.candidate]) {
    const auto mismatch = FindMismatch(*run, benchmark.unit, benchmark.better);
    if ((run->outcome == Outcome::kOk && !mismatch) || comparison.verdict == Conclusion::kWrong)
      continue;
    if (run->outcome == Outcome::kSkipped && comparison.broken) continue;
    comparison.detail = run->outcome == Outcome::kOk && mismatch
                            ? mismatch->cause
                            : fmt::format("{}{}{}", ToString(run->outcome),
                                          run->detail.empty() ? "" : ": ", run->detail);
    if (run->outcome == Outcome::kWrong) comparison.verdict = Conclusion::kWrong;
    comparison.broken = run->outcome != Outcome::kWrong && run->outcome != Outcome::kSkipped;
  }
}

Evidence Weigh(const Benchmark& benchmark, const RunSamples& before, const RunSamples& after,
               const ComparisonSettings& settings, std::string& detail) {
  if (settings.method == Method::kMood) return TestSamples(before, after);
  if (settings.method == Method::kRuns) {
    return TestRuns(before, after, PastOf(SamplesOf(benchmark.match.history, benchmark.unit)));
  }
  const Past past = PastOf(before);
  if (past.freedom == 0) return TestRuns({before.back()}, after, past);
  const auto given = settings.baselines.find(benchmark.match.reference.front()->key);
  const double baseline = given == settings.baselines.end() ? past.level : given->second;
  const bool main_is_worse = (past.level > baseline) == (benchmark.better == Better::kLower);
  if (detail.empty() && main_is_worse &&
      RatioPercent(baseline, past.level) >
          std::max(settings.min_change_percent, 300 * past.spread)) {
    detail = "the main branch is itself at " + FormatQuantity(past.level, benchmark.unit);
  }
  return TestAgainst(baseline, past, after);
}

Comparison CompareOne(const Benchmark& benchmark, Comparison comparison,
                      const ComparisonSettings& settings) {
  const Runs& candidate = benchmark.match.candidates[comparison.candidate];
  const RunSamples before = SamplesOf(benchmark.match.reference, benchmark.unit);
  const RunSamples after = SamplesOf(candidate, benchmark.unit);
  comparison.before = FiguresOf(benchmark.match.reference, before);
  comparison.after = FiguresOf(candidate, after);
  for (const Resource& resource : kResources) {
    const auto a = comparison.before.counters.find(resource.counter);
    const auto b = comparison.after.counters.find(resource.counter);
    if (a != comparison.before.counters.end() && b != comparison.after.counters.end() &&
        a->second != b->second) {
      comparison.resources.push_back({resource, a->second, b->second});
    }
  }
  if (!before.empty() && !after.empty()) {
    comparison.evidence = Weigh(benchmark, before, after, settings, comparison.detail);
  } else if (comparison.detail.empty()) {
    comparison.detail = "the reference has no ok run";
  }
  return comparison;
}

void Judge(ComparisonReport& report) {
  const ComparisonSettings& settings = report.settings;
  std::vector<double> p_values;
  for (const Comparison& comparison : report.comparisons) {
    if (comparison.evidence && !comparison.evidence->blind)
      p_values.push_back(comparison.evidence->p_value);
  }
  const std::vector<double> q_values = QValues(p_values);
  std::size_t next = 0;
  std::set<std::size_t> significant;
  for (Comparison& comparison : report.comparisons) {
    if (!comparison.evidence) continue;
    const Evidence& evidence = *comparison.evidence;
    if (!evidence.blind) comparison.q_value = q_values[next++];
    comparison.significant =
        settings.method == Method::kMood
            ? evidence.p_value < kRrperfThreshold
            : comparison.q_value <= settings.false_discovery_rate &&
                  RatioPercent(evidence.before, evidence.after) >= settings.min_change_percent;
    if (comparison.significant) significant.insert(comparison.benchmark);
    if (comparison.verdict == Conclusion::kWrong) continue;
    const bool worse = (evidence.after > evidence.before) ==
                       (report.benchmarks[comparison.benchmark].better == Better::kLower);
    comparison.verdict = worse ? Conclusion::kRegression : Conclusion::kImprovement;
    if (evidence.after == evidence.before) comparison.verdict = Conclusion::kChanged;
    if (!comparison.significant) comparison.verdict = Conclusion::kUnchanged;
  }
  report.counts.significant = std::ssize(significant);
}

std::vector<std::string> MachineChanges(const ComparisonReport& report) {
  std::set<std::string> changes;
  for (const Comparison& comparison : report.comparisons) {
    const Match& match = report.benchmarks[comparison.benchmark].match;
    const TextMap before = MachineOf(*match.reference.back());
    for (const auto& [name, value] : MachineOf(*match.candidates[comparison.candidate].back())) {
      if (!before.contains(name) || before.at(name) == value) continue;
      changes.insert(fmt::format("{}: {} -> {}", name, before.at(name), value));
    }
  }
  return {changes.begin(), changes.end()};
}

}  // namespace

std::string_view ToString(Conclusion verdict) {
  constexpr std::array<std::string_view, 6> kNames{"unchanged", "regression", "improvement",
                                                   "changed",   "wrong",      "unjudged"};
  return kNames.at(static_cast<std::size_t>(verdict));
}

std::optional<double> Comparison::change_percent() const {
  if (!evidence) return std::nullopt;
  return evidence->before == evidence->after ? 0 : PercentChange(evidence->before, evidence->after);
}

std::vector<double> UsableSamples(const Measurement& run, const std::string& unit) {
  if (run.outcome != Outcome::kOk || !ConversionFactor(run.unit, unit)) return {};
  return SamplesIn(unit, run);
}

ComparisonReport Compare(const Contest& contest, ComparisonSettings settings) {
  ComparisonReport report{contest, std::move(settings)};
  report.benchmarks = InOrder(MatchBenchmarks(contest, report.settings.method == Method::kBaseline),
                              report.settings);
  for (std::size_t i = 0; i < report.benchmarks.size(); ++i) {
    const Benchmark& benchmark = report.benchmarks[i];
    const bool compared = benchmark.match.is_everywhere();
    Counts& counts = report.counts;
    ++(compared
           ? counts.compared
           : (benchmark.match.reference.empty() ? counts.candidate_only : counts.reference_only));
    for (std::size_t candidate = 0; candidate < contest.candidates.size(); ++candidate) {
      Comparison comparison{.benchmark = i, .candidate = candidate};
      NoteOutcomes(benchmark, comparison);
      if (compared) {
        report.comparisons.push_back(CompareOne(benchmark, std::move(comparison), report.settings));
      } else if (comparison.broken || comparison.verdict == Conclusion::kWrong) {
        report.strays.push_back(std::move(comparison));
      }
    }
  }
  Judge(report);
  report.machine_changes = MachineChanges(report);
  return report;
}

ExitStatus StatusOf(const ComparisonReport& report) {
  bool judged = false;
  bool broken = false;
  for (const auto* list : {&report.comparisons, &report.strays}) {
    for (const Comparison& comparison : *list) {
      if (comparison.verdict == Conclusion::kRegression || comparison.verdict == Conclusion::kWrong)
        return ExitStatus::kFinding;
      judged = judged || (comparison.evidence && !comparison.evidence->blind);
      broken = broken || comparison.broken;
    }
  }
  return judged && !broken ? ExitStatus::kFine : ExitStatus::kNoVerdict;
}

}  // namespace benchwatch
