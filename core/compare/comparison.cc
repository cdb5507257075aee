#include "core/compare/comparison.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <set>

#include "core/analysis/statistics.h"
#include "core/base/collect.h"
#include "core/base/lookup.h"
#include "core/base/unit_spellings.h"
#include "core/base/units.h"
#include "core/compare/canary.h"
#include "core/compare/canary_evidence.h"
#include "core/compare/cards.h"
#include "core/compare/geometric_mean.h"
#include "core/compare/machines.h"
#include "core/compare/merge_base.h"
#include "core/model/change.h"

namespace benchwatch {
namespace {

using ComparisonMethod = ComparisonSettings::Method;

constexpr double kDefaultMinChangePercent = 0.5;
constexpr double kDefaultFalseDiscoveryRate = 0.05;

std::optional<double> RejectedMedian(const Runs& runs, const std::string& unit) {
  std::vector<double> all;
  for (const Measurement* run : runs) {
    if (run->outcome == Outcome::kOk || !ConversionFactor(run->unit, unit)) continue;
    std::ranges::copy(SamplesIn(unit, *run), std::back_inserter(all));
  }
  return all.empty() ? std::nullopt : std::optional(Median(all));
}

SideSummary SummarizeSide(const Runs& runs, const RunSamples& samples, const std::string& unit) {
  const std::vector<double> all = AllSamples(samples);
  SideSummary figures{.runs = std::ssize(samples),
                      .samples = std::ssize(all),
                      .rejected_median = RejectedMedian(runs, unit)};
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

// The unit and direction are those of the first run that has samples. A rate that the first release
// stored has no direction, and takes that of a candidate's run, as it would in the daemon.
Benchmark Describe(Match match, Labels labels) {
  Runs runs = match.reference;
  for (const Runs& more : match.candidates) runs.insert(runs.end(), more.begin(), more.end());
  const auto sampled = std::ranges::find_if(runs, [](auto* run) { return !run->samples.empty(); });
  const Measurement& first = **(sampled == runs.end() ? runs.begin() : sampled);
  std::optional<Better> better = first.better;
  if (!better && WasRateMisreadByFirstRelease(first.unit)) better = runs.back()->better;
  return {std::move(match), std::move(labels), first.unit,
          better.value_or(DefaultBetter(first.unit))};
}

std::vector<Benchmark> SortedBenchmarks(std::vector<Match> matches,
                                        const ComparisonSettings& settings) {
  std::vector<Labels> labels = LabelAll(Collect(matches, &Match::key));
  std::vector<Benchmark> benchmarks;
  benchmarks.reserve(matches.size());
  for (Match& match : matches)
    benchmarks.push_back(Describe(std::move(match), std::move(labels[benchmarks.size()])));
  std::ranges::stable_sort(benchmarks, [](const Benchmark& a, const Benchmark& b) {
    // This puts numbers in their order, with 512 before 1024.
    int sign = strverscmp(a.labels.problem.c_str(), b.labels.problem.c_str());
    if (sign == 0) sign = strverscmp(a.labels.solution.c_str(), b.labels.solution.c_str());
    return sign < 0;
  });
  std::ranges::stable_sort(benchmarks, {}, [&settings](const Benchmark& one) {
    return PriorityOf(one.match.key, settings.priorities);
  });
  return benchmarks;
}

// Records the worst outcome among the candidate's runs.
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

Evidence TestByRuns(const Benchmark& benchmark, const RunSamples& before, const RunSamples& after,
                    std::size_t candidate) {
  const Match& match = benchmark.match;
  const HistorySummary past = SummarizeHistory(MediansOf(match.history, benchmark.unit));
  const double card_spread = SpreadOfCards(match.reference, match.candidates[candidate]);
  const std::vector<double> medians = MediansOf(match.reference, benchmark.unit);
  const auto [least, most] = std::ranges::minmax(medians);
  const double level = Median(medians);
  const double widest = std::max(RatioPercent(level, least), RatioPercent(level, most)) / 100;
  return TestUnsteadyRuns(
      [&](const RunSamples& runs) { return TestRuns(before, runs, past, card_spread); }, after,
      benchmark.better, std::max(widest, past.widest));
}

Evidence TestByBaseline(const Benchmark& benchmark, const RunSamples& before,
                        const RunSamples& after, const ComparisonSettings& settings,
                        Comparison& comparison) {
  const Match& match = benchmark.match;
  std::string& detail = comparison.detail;
  const HistorySummary past = SummarizeHistory(MediansOf(match.reference, benchmark.unit));
  if (past.freedom == 0) return TestRuns({before.back()}, after, past);
  const auto given = settings.baselines.find(match.reference.front()->key);
  const double baseline =
      given == settings.baselines.end() || match.is_odd_card ? past.level : given->second;
  const bool main_is_worse = (past.level > baseline) == (benchmark.better == Better::kLower);
  if (detail.empty() && main_is_worse &&
      RatioPercent(baseline, past.level) >
          std::max(*settings.min_change_percent, 300 * past.spread)) {
    detail = "the main branch is itself at " + FormatQuantity(past.level, benchmark.unit);
  }
  Evidence evidence =
      TestUnsteadyRuns([&](const RunSamples& runs) { return TestAgainst(baseline, past, runs); },
                       after, benchmark.better, past.widest);
  const bool is_worse = (evidence.after > baseline) == (benchmark.better == Better::kLower);
  if (is_worse && settings.merge_base &&
      settings.merge_base->hidden.contains(match.reference.front()->key) &&
      MainHasBeenAsBad(benchmark, after, settings)) {
    comparison.doubt = "the main branch has been at this level too, perhaps at the merge base";
  }
  return evidence;
}

Evidence TestBenchmark(const Benchmark& benchmark, const RunSamples& before,
                       const RunSamples& after, const ComparisonSettings& settings,
                       Comparison& comparison) {
  if (settings.method == ComparisonMethod::kMood) return TestSamples(before, after);
  if (settings.method == ComparisonMethod::kRuns)
    return TestByRuns(benchmark, before, after, comparison.candidate);
  if (settings.method == ComparisonMethod::kCanary)
    return TestCanary(benchmark, settings, comparison);
  const SeriesKey& key = benchmark.match.reference.front()->key;
  return settings.merge_base && settings.merge_base->placed.contains(key)
             ? TestAtMergeBase(benchmark, after, settings, comparison)
             : TestByBaseline(benchmark, before, after, settings, comparison);
}

// The changes of the usual resources, and of any other counter that the settings name.
std::vector<ResourceChange> ResourceChanges(const Match& match, const Comparison& comparison,
                                            const ComparisonSettings& settings) {
  std::vector<ResourceChange> wanted = Collect(kResources, [](const Resource& resource) {
    return ResourceChange{resource.counter, resource.title, resource.suffix};
  });
  for (const std::string& name : settings.fail_on_counters) {
    if (std::ranges::count(wanted, name, &ResourceChange::counter) == 0)
      wanted.push_back({name, name});
  }
  std::vector<ResourceChange> changes;
  for (ResourceChange& change : wanted) {
    const auto before = FindValue(comparison.before.counters, change.counter);
    const auto after = FindValue(comparison.after.counters, change.counter);
    if (!before || !after || before == after) continue;
    change.before = *before;
    change.after = *after;
    if (after > before && settings.fail_on_counters.contains(change.counter)) {
      change.in_doubt =
          settings.merge_base && MayHaveRisenOnMain(match, change, *settings.merge_base);
      change.fails = !change.in_doubt;
    }
    changes.push_back(std::move(change));
  }
  return changes;
}

Comparison CompareOne(const Benchmark& benchmark, Comparison comparison,
                      const ComparisonSettings& settings) {
  NoteOutcomes(benchmark, comparison);
  const Runs& candidate = benchmark.match.candidates[comparison.candidate];
  const RunSamples before = SamplesOf(benchmark.match.reference, benchmark.unit);
  const RunSamples after = SamplesOf(candidate, benchmark.unit);
  comparison.before = SummarizeSide(benchmark.match.reference, before, benchmark.unit);
  comparison.after = SummarizeSide(candidate, after, benchmark.unit);
  comparison.resources = ResourceChanges(benchmark.match, comparison, settings);
  if (!before.empty() && !after.empty()) {
    comparison.evidence = TestBenchmark(benchmark, before, after, settings, comparison);
  } else if (candidate.empty()) {
    comparison.detail = benchmark.match.missing_cards;
  } else if (comparison.detail.empty() && !benchmark.match.reference.empty()) {
    comparison.detail = "the reference has no ok run";
  }
  return comparison;
}

bool IsSignificant(const Comparison& comparison, const ComparisonSettings& settings) {
  const Evidence& evidence = *comparison.evidence;
  return (settings.method != ComparisonMethod::kMood || evidence.p_value < kMoodThreshold) &&
         comparison.q_value <= settings.false_discovery_rate.value_or(1) &&
         RatioPercent(evidence.before, evidence.after) >= settings.min_change_percent.value_or(0);
}

Conclusion Conclude(const Comparison& comparison, Better better,
                    const ComparisonSettings& settings) {
  const Evidence& evidence = *comparison.evidence;
  if (comparison.verdict == Conclusion::kWrong) return Conclusion::kWrong;
  if (!comparison.significant) {
    const bool is_large = RatioPercent(evidence.before, evidence.after) >=
                          std::max(kLargeChangePercent, settings.min_change_percent.value_or(0));
    return comparison.broken || evidence.has_no_power || (evidence.has_low_power && is_large)
               ? Conclusion::kUnjudged
               : Conclusion::kUnchanged;
  }
  if (evidence.after == evidence.before) return Conclusion::kChanged;
  return (evidence.after > evidence.before) == (better == Better::kLower)
             ? Conclusion::kRegression
             : Conclusion::kImprovement;
}

void AssignVerdicts(ComparisonReport& report) {
  std::vector<double> p_values;
  for (const Comparison& comparison : report.comparisons) {
    if (comparison.evidence && !comparison.evidence->has_no_power)
      p_values.push_back(comparison.evidence->p_value);
  }
  const std::vector<double> q_values = QValues(p_values);
  std::size_t next = 0;
  for (Comparison& comparison : report.comparisons) {
    if (!comparison.evidence) continue;
    if (!comparison.evidence->has_no_power) comparison.q_value = q_values[next++];
    comparison.significant = IsSignificant(comparison, report.settings);
    comparison.verdict =
        Conclude(comparison, report.benchmarks[comparison.benchmark].better, report.settings);
    if (!comparison.significant || comparison.verdict == Conclusion::kWrong)
      comparison.doubt.clear();
    if (comparison.doubt.empty()) continue;
    comparison.significant = false;
    comparison.verdict = Conclusion::kUnjudged;
  }
}

Counts CountBenchmarks(const ComparisonReport& report) {
  std::set<std::size_t> wrong;
  std::set<std::size_t> significant;
  std::set<std::size_t> unjudged;
  for (const auto* list : {&report.comparisons, &report.added_failures}) {
    for (const Comparison& one : *list) {
      if (one.verdict == Conclusion::kWrong) wrong.insert(one.benchmark);
      if (one.significant) significant.insert(one.benchmark);
      if (one.verdict == Conclusion::kUnjudged) unjudged.insert(one.benchmark);
    }
  }
  Counts counts{.wrong = std::ssize(wrong)};
  for (std::size_t i = 0; i < report.benchmarks.size(); ++i) {
    const Match& match = report.benchmarks[i].match;
    if (match.reference.empty()) {
      ++counts.candidate_only;
    } else if (wrong.contains(i)) {
      continue;
    } else if (significant.contains(i)) {
      ++counts.significant;
    } else if (!match.is_everywhere()) {
      ++counts.reference_only;
    } else {
      ++(unjudged.contains(i) ? counts.unjudged : counts.insignificant);
    }
  }
  counts.compared = std::ssize(report.benchmarks) - counts.not_compared();
  return counts;
}

std::vector<Comparison>& ListFor(const Comparison& comparison, ComparisonReport& report) {
  const Match& match = report.benchmarks[comparison.benchmark].match;
  if (match.candidates[comparison.candidate].empty()) return report.missing;
  if (!match.reference.empty()) return report.comparisons;
  return comparison.broken || comparison.verdict == Conclusion::kWrong ? report.added_failures
                                                                       : report.added;
}

std::vector<std::string> MachineChanges(const ComparisonReport& report) {
  std::set<std::string> changes;
  for (const Comparison& comparison : report.comparisons) {
    const Match& match = report.benchmarks[comparison.benchmark].match;
    const Measurement& latest = *match.candidates[comparison.candidate].back();
    if (report.settings.method == ComparisonMethod::kCanary) {
      // The runs are in the order of their cards, so both sides end with the same one.
      for (std::string& change : StackChanges(*match.reference.back(), latest))
        changes.insert(std::move(change));
      continue;
    }
    TextMap before = MachineOf(*match.reference.back());
    // The hosts of one pool are meant to differ.
    if (match.reference.back()->key.host == latest.key.host) before.erase("host");
    for (const auto& [name, value] : MachineOf(latest)) {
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

std::optional<double> Comparison::level_before() const {
  if (evidence) return evidence->before;
  return before.runs > 0 ? before.median : before.rejected_median;
}

std::optional<double> Comparison::level_after() const {
  if (evidence) return evidence->after;
  return after.runs > 0 ? after.median : after.rejected_median;
}

std::optional<double> PercentWorse(const Comparison& comparison, const ComparisonReport& report) {
  const auto percent = comparison.change_percent();
  const bool lower_is_better = report.benchmarks[comparison.benchmark].better == Better::kLower;
  return percent && !lower_is_better ? -*percent : percent;
}

ComparisonReport Compare(const ComparisonInput& input, ComparisonSettings settings) {
  if (settings.method != ComparisonMethod::kMood) {
    settings.min_change_percent = settings.min_change_percent.value_or(kDefaultMinChangePercent);
    settings.false_discovery_rate =
        settings.false_discovery_rate.value_or(kDefaultFalseDiscoveryRate);
  }
  ComparisonReport report{input, std::move(settings)};
  const ComparisonMethod method = report.settings.method;
  report.benchmarks =
      SortedBenchmarks(method == ComparisonMethod::kCanary
                           ? MatchCanary(input)
                           : MatchBenchmarks(input, method == ComparisonMethod::kBaseline),
                       report.settings);
  for (std::size_t i = 0; i < report.benchmarks.size(); ++i) {
    const Benchmark& benchmark = report.benchmarks[i];
    const Match& match = benchmark.match;
    for (std::size_t candidate = 0; candidate < input.candidates.size(); ++candidate) {
      if (!match.concerns(candidate) ||
          (match.reference.empty() && match.candidates[candidate].empty())) {
        continue;
      }
      Comparison comparison =
          CompareOne(benchmark, {.benchmark = i, .candidate = candidate}, report.settings);
      std::vector<Comparison>& list = ListFor(comparison, report);
      list.push_back(std::move(comparison));
    }
  }
  AssignVerdicts(report);
  report.counts = CountBenchmarks(report);
  report.machine_changes = MachineChanges(report);
  if (method == ComparisonMethod::kRuns || method == ComparisonMethod::kMood)
    report.means = GeometricMeans(report);
  return report;
}

}  // namespace benchwatch
