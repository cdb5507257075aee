#include "core/compare/merge_base.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "core/analysis/statistics.h"
#include "core/base/collect.h"
#include "core/base/lookup.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/compare/cards.h"
#include "core/compare/machines.h"
#include "core/compare/sides.h"
#include "core/model/change.h"
#include "core/model/commits/commit_range.h"
#include "core/model/commits/forge.h"

namespace benchwatch {
namespace {

// A commit's runs show a level of their own if they are this many spreads from the usual one.
constexpr double kSpreadsForOwnLevel = 2.5;
// One good run is taken for chance if it is within this many times the widest earlier run.
constexpr double kTimesWidestForChance = 1.5;
constexpr std::size_t kRunsForOwnLevel = 5;
constexpr std::size_t kRunsToConfirmChange = 3;
constexpr double kPValueForDifference = 0.01;

// The runs of one series of the main branch, on either side of the merge base. Both are in the
// order of ancestry.
struct PlacedSeries {
  std::vector<Measurement> up_to_base;
  std::vector<Measurement> later;
};

// Takes nothing from `runs` if it cannot tell where the merge base lies among them.
PlacedSeries SplitAtBase(const Ancestry& ancestry, std::vector<Measurement>& runs) {
  const auto is_up_to_base = [&ancestry](const Measurement& run) {
    return ancestry.PositionOf(run.commit).value_or(1) <= 0;
  };
  const Ancestry::Facts& facts = ancestry.facts();
  const auto first = std::ranges::find_if(runs, is_up_to_base);
  // A shallow clone does not know old commits, so the series' own order has to place them.
  const bool trusts_order = facts.is_partial && (first != runs.end() || facts.is_newest);
  PlacedSeries placed;
  for (auto run = runs.begin(); run != runs.end(); ++run) {
    const auto position = ancestry.PositionOf(run->commit);
    if (!position && !(trusts_order && run < first)) continue;
    (position > 0 ? placed.later : placed.up_to_base).push_back(std::move(*run));
  }
  for (std::vector<Measurement>* part : {&placed.up_to_base, &placed.later}) {
    std::ranges::stable_sort(
        *part, {}, [&ancestry](const Measurement& run) { return ancestry.PositionOf(run.commit); });
  }
  return placed;
}

std::set<SeriesKey> SeriesAsOnMain(const Side& side) {
  std::set<SeriesKey> keys;
  for (const Measurement& run : side.results) {
    SeriesKey key = run.key;
    key.branch.clear();
    keys.insert(std::move(key));
  }
  return keys;
}

std::map<SeriesKey, std::vector<Measurement>> TakeSeries(Side& side) {
  if (!side.is_ordered) {
    std::ranges::stable_sort(side.results, {}, [](const Measurement& run) {
      return run.time.value_or(TimePoint::max());
    });
  }
  std::map<SeriesKey, std::vector<Measurement>> series;
  for (Measurement& run : side.results) {
    run.key.branch.clear();
    series[run.key].push_back(std::move(run));
  }
  side.results.clear();
  side.is_ordered = true;
  return series;
}

// "1a2b3c4d5e (3 commits earlier)", or nothing if the merge base itself has an ok run.
std::string DescribeStandIn(const Ancestry& ancestry, const std::vector<Measurement>& runs) {
  const auto last = std::find_if(runs.rbegin(), runs.rend(), [](const Measurement& run) {
    return run.outcome == Outcome::kOk;
  });
  if (last == runs.rend()) return "";
  const auto position = ancestry.PositionOf(last->commit);
  if (!position) return "the latest runs of the main branch";
  if (*position == 0) return "";
  return fmt::format("{} ({} {})", ShortCommit(last->commit), Count(std::abs(*position), "commit"),
                     *position < 0 ? "earlier" : "later");
}

void NoteGaps(const Ancestry& ancestry, const std::multiset<std::string>& stand_ins,
              std::int64_t unplaced, ComparisonInput& input) {
  if (!stand_ins.empty()) {
    const std::set<std::string> names(stand_ins.begin(), stand_ins.end());
    input.notes.push_back(fmt::format(
        "The merge base was not measured for {}, so the reference is {}. A change may therefore "
        "come from a commit of the main branch.",
        Count(std::ssize(stand_ins), "benchmark"), FirstFew({names.begin(), names.end()})));
  }
  if (unplaced == 0) return;
  input.notes.push_back(fmt::format(
      "For {}, the reference is the main branch's baseline and not the merge base, because {}.",
      Count(unplaced, "benchmark"),
      ancestry.facts().is_partial
          ? "there is no full history here. Clone with fetch-depth: 0 or GIT_DEPTH: 0"
          : "this checkout has none of the commits that were measured"));
}

// The number of commits that lead to `commit`, if `run` is of it or of a near descendant. Else 0.
std::int64_t PositionShownBy(const Measurement& run, const std::string& commit) {
  if (!run.commit_facts || run.commit_facts->position == 0) return 0;
  std::int64_t position = run.commit_facts->position;
  if (IsSameCommit(run.commit, commit)) return position;
  for (const std::string& ancestor : run.commit_facts->ancestors) {
    --position;
    if (IsSameCommit(ancestor, commit)) return position;
  }
  return 0;
}

// A level that the merge base may have, and the number of runs behind it.
struct BaseLevel {
  double value = 0;
  int runs = 0;
};

// Tests one candidate against several levels, with one estimate of the noise.
class LevelTests {
 public:
  LevelTests(const Benchmark& benchmark, const RunSamples& after, HistorySummary noise,
             const ComparisonSettings& settings)
      : better_(benchmark.better),
        after_(after),
        noise_(std::move(noise)),
        min_change_percent_(*settings.min_change_percent) {}

  [[nodiscard]] Evidence Against(BaseLevel level) const {
    HistorySummary past = noise_;
    past.runs_at_level = level.runs;
    return TestUnsteadyRuns(
        [&](const RunSamples& runs) { return TestAgainst(level.value, past, runs); }, after_,
        better_, past.widest);
  }

  [[nodiscard]] bool IsWorse(double value, double than) const {
    return better_ == Better::kLower ? value > than : value < than;
  }
  [[nodiscard]] bool Differs(const Evidence& evidence) const {
    return evidence.p_value < kPValueForDifference &&
           RatioPercent(evidence.before, evidence.after) >= min_change_percent_;
  }
  [[nodiscard]] bool IsLoss(const Evidence& evidence) const {
    return Differs(evidence) && IsWorse(evidence.after, evidence.before);
  }
  [[nodiscard]] bool AreApart(double a, double b) const {
    return RatioPercent(a, b) > 100 * kSpreadsForOwnLevel * std::max(kLeastSpread, noise_.spread);
  }
  // Whether `level` is one run that is better than `usual` by no more than earlier runs have been.
  [[nodiscard]] bool IsChanceGain(BaseLevel level, double usual) const {
    const double limit = std::min(kLargeChangePercent, 100 * kTimesWidestForChance * noise_.widest);
    return level.runs == 1 && IsWorse(usual, level.value) &&
           RatioPercent(level.value, usual) <= limit;
  }

 private:
  Better better_;
  const RunSamples& after_;
  HistorySummary noise_;
  double min_change_percent_;
};

// The medians of the first few ok runs of `runs` that are all of one commit.
std::vector<double> FirstCommitsMedians(const Runs& runs, const std::string& unit) {
  Runs own;
  for (const Measurement* run : runs) {
    if (UsableSamples(*run, unit).empty()) continue;
    if (own.size() == kRunsForOwnLevel) break;
    if (!own.empty() && !IsSameCommit(own.front()->commit, run->commit)) break;
    own.push_back(run);
  }
  return MediansOf(own, unit);
}

BaseLevel BaseLevelOf(const std::vector<double>& medians) {
  return {Median(medians), static_cast<int>(medians.size())};
}

bool WasBaseMeasured(const Match& match, const MergeBase& base) {
  return std::ranges::any_of(match.reference, [&base](const Measurement* run) {
    return run->outcome == Outcome::kOk && IsSameCommit(run->commit, base.commit);
  });
}

// A change in the last measured commit is too new for the detector, so that commit's own runs count
// as well as the usual level. One run may also be an accident, and then both levels are possible.
std::vector<BaseLevel> LevelsUpToBase(const LevelTests& tests, BaseLevel usual,
                                      const std::vector<double>& own_medians) {
  const BaseLevel own = BaseLevelOf(own_medians);
  if (!tests.AreApart(own.value, usual.value)) return {usual};
  const bool is_repeated = own.runs > 1 && std::ranges::all_of(own_medians, [&](double median) {
                             return tests.AreApart(median, usual.value) &&
                                    (median > usual.value) == (own.value > usual.value);
                           });
  // No accident makes a benchmark much faster.
  const bool is_large_gain = tests.IsWorse(usual.value, own.value) &&
                             RatioPercent(own.value, usual.value) > kLargeChangePercent;
  if (is_repeated || is_large_gain) return {own};
  const Evidence against_own = tests.Against(own);
  if (!tests.Differs(against_own) && against_own.p_value > tests.Against(usual).p_value)
    return {own};
  if (tests.IsChanceGain(own, usual.value)) return {usual};
  return {usual, own};
}

// The first `count` of `medians` are up to the merge base, and the last `own` of those are of one
// commit. A change that is too new for the detector would pass for noise, so the newest runs are
// left out where enough remain.
HistorySummary NoiseAroundBase(const std::vector<double>& medians, std::size_t count,
                               std::size_t own) {
  HistorySummary noise = SummarizeHistory(medians, count - own);
  if (noise.freedom < kFreedomForPower) noise = SummarizeHistory(medians, count);
  if (noise.freedom == 0) return SummarizeHistory(medians);
  if (medians.size() <= count + kRunsToConfirmChange) return noise;
  // The branch ran later than the merge base, and a series that wanders shows that only over time.
  HistorySummary since = SummarizeHistory(medians, medians.size() - kRunsToConfirmChange);
  return since.spread > noise.spread ? since : noise;
}

// The few runs of `runs` that are usable and come last.
Runs LastUsableRuns(const Runs& runs, const std::string& unit) {
  Runs last;
  for (auto run = runs.rbegin(); run != runs.rend() && last.size() < kRunsToConfirmChange; ++run) {
    if (!UsableSamples(**run, unit).empty()) last.insert(last.begin(), *run);
  }
  return last;
}

// The merge base's runs that are as recent as `latest`, the last runs of the main branch. They show
// the machine as it is now.
Runs RerunsOfBase(const Match& match, const Runs& latest, const MergeBase& base) {
  Runs reruns;
  if (latest.empty()) return reruns;
  const auto since = std::ranges::min(latest, {}, &Measurement::time)->time;
  // A backfill measures the newest commit first, so a later time alone does not make a rerun.
  bool has_earlier_run = false;
  for (const Measurement* run : match.reference) {
    if (!IsSameCommit(run->commit, base.commit)) continue;
    if (has_earlier_run && run->time > since) reruns.push_back(run);
    has_earlier_run = has_earlier_run || run->time < since;
  }
  return reruns;
}

// Whether at least half of main's move by `ratio` since the merge base came from one commit to the
// next, with the same driver and libraries.
bool MovedWithACommit(const Match& match, const std::string& unit, double ratio) {
  const Measurement* previous = LastUsableRuns(match.reference, unit).back();
  for (const Measurement* run : match.history) {
    if (UsableSamples(*run, unit).empty()) continue;
    const double step = Median(UsableSamples(*run, unit)) / Median(UsableSamples(*previous, unit));
    if (!IsSameCommit(previous->commit, run->commit) && std::log(step) / std::log(ratio) >= 0.5 &&
        (IsPooled(*run) || StackChanges(*previous, *run).empty())) {
      return true;
    }
    previous = run;
  }
  return false;
}

// Says why a loss may be the machine's: main is now as bad as the branch, and no commit did that.
std::string DoubtOfMachine(const LevelTests& tests, const Benchmark& benchmark, const Runs& latest,
                           const Evidence& evidence) {
  if (latest.empty() || !tests.IsLoss(evidence)) return "";
  const BaseLevel now = BaseLevelOf(MediansOf(latest, benchmark.unit));
  if (!tests.IsWorse(now.value, evidence.before) || !tests.AreApart(now.value, evidence.before) ||
      tests.IsLoss(tests.Against(now)) ||
      MovedWithACommit(benchmark.match, benchmark.unit, now.value / evidence.before)) {
    return "";
  }
  return fmt::format(
      "the main branch has also moved to {}, and not with one commit, so the machine may have "
      "changed; measure the merge base again",
      FormatQuantity(now.value, benchmark.unit));
}

Evidence TestAgainstLevels(const LevelTests& tests, std::vector<BaseLevel> levels,
                           const std::string& unit, Comparison& comparison) {
  std::ranges::sort(levels,
                    [&](BaseLevel a, BaseLevel b) { return tests.IsWorse(b.value, a.value); });
  const auto all = Collect(levels, [&tests](BaseLevel level) { return tests.Against(level); });
  if (tests.IsLoss(all.back())) return all.back();
  if (!tests.IsLoss(all.front())) return std::ranges::max(all, {}, &Evidence::p_value);
  comparison.doubt =
      fmt::format("the main branch has both {} and {} near the merge base; measure the merge base",
                  FormatValue(levels.front().value), FormatQuantity(levels.back().value, unit));
  return all.front();
}

}  // namespace

Ancestry::Ancestry(Facts facts) : facts_(std::move(facts)) {
  if (facts_.base.empty()) return;
  std::ptrdiff_t position = 0;
  positions_[facts_.base] = position;
  for (const std::string& commit : facts_.earlier) positions_[commit] = --position;
  position = 0;
  for (const std::string& commit : facts_.later) positions_[commit] = ++position;
}

void Ancestry::LearnFrom(const std::vector<Measurement>& runs) {
  if (!facts_.is_partial || facts_.base.empty()) return;
  std::int64_t base = 0;
  for (const Measurement& run : runs) base = std::max(base, PositionShownBy(run, facts_.base));
  if (base == 0) return;
  for (const Measurement& run : runs) {
    if (!run.commit_facts || run.commit_facts->position == 0) continue;
    // Another commit in the same position is from a history that was replaced.
    const std::int64_t distance = run.commit_facts->position - base;
    if (distance != 0) positions_[run.commit] = distance;
  }
}

std::optional<std::ptrdiff_t> Ancestry::PositionOf(const std::string& commit) const {
  if (!facts_.base.empty() && IsSameCommit(commit, facts_.base)) return 0;
  const auto found = positions_.lower_bound(commit);
  if (found == positions_.end() || !IsSameCommit(commit, found->first)) return std::nullopt;
  return found->second;
}

void PlaceAtMergeBase(const Ancestry& ancestry, ComparisonInput& input,
                      ComparisonSettings& settings) {
  const std::set<SeriesKey> measured = SeriesAsOnMain(input.candidates.front());
  MergeBase base{.commit = ancestry.facts().base, .subject = ancestry.facts().subject};
  Side later{.name = "later on the main branch", .is_ordered = true};
  std::multiset<std::string> stand_ins;
  std::int64_t unplaced = 0;
  for (auto& [key, runs] : TakeSeries(input.reference)) {
    const bool has_hashes = std::ranges::any_of(runs, IsHash, &Measurement::commit);
    if (has_hashes) RemoveDirtyRuns(runs);
    PlacedSeries placed = has_hashes ? SplitAtBase(ancestry, runs) : PlacedSeries();
    if (placed.up_to_base.empty() && placed.later.empty()) {
      if (has_hashes && ancestry.facts().is_partial) base.hidden.insert(key);
      if (has_hashes && measured.contains(key)) ++unplaced;
      std::ranges::move(runs, std::back_inserter(input.reference.results));
      continue;
    }
    if (placed.up_to_base.empty()) {
      // The main branch began to measure it after the merge base, so the branch need not have it.
      if (!measured.contains(key)) continue;
      std::ranges::reverse(placed.later);
      std::swap(placed.later, placed.up_to_base);
    }
    base.placed.insert(key);
    std::string stand_in = DescribeStandIn(ancestry, placed.up_to_base);
    if (!stand_in.empty() && measured.contains(key)) stand_ins.insert(std::move(stand_in));
    std::ranges::move(placed.up_to_base, std::back_inserter(input.reference.results));
    std::ranges::move(placed.later, std::back_inserter(later.results));
  }
  input.history.push_back(std::move(later));
  NoteGaps(ancestry, stand_ins, unplaced, input);
  if (base.placed.empty()) base.commit.clear();
  settings.merge_base = std::move(base);
}

Evidence TestAtMergeBase(const Benchmark& benchmark, const RunSamples& after,
                         const ComparisonSettings& settings, Comparison& comparison) {
  const Match& match = benchmark.match;
  const std::string& unit = benchmark.unit;
  std::vector<double> medians = MediansOf(match.reference, unit);
  const std::size_t count = medians.size();
  std::ranges::copy(MediansOf(match.history, unit), std::back_inserter(medians));
  const std::vector<double> own =
      FirstCommitsMedians({match.reference.rbegin(), match.reference.rend()}, unit);
  const HistorySummary past = SummarizeHistory(medians, count);
  const HistorySummary present = medians.size() > count ? SummarizeHistory(medians) : past;

  HistorySummary noise = NoiseAroundBase(medians, count, own.size());
  if (noise.freedom == 0) return TestRuns({SamplesOf(match.reference, unit).back()}, after, noise);

  const LevelTests tests(benchmark, after, std::move(noise), settings);
  const Runs latest = LastUsableRuns(match.history, unit);
  const std::vector<double> again =
      MediansOf(RerunsOfBase(match, latest, *settings.merge_base), unit);
  std::vector<BaseLevel> levels =
      LevelsUpToBase(tests, {past.level, past.runs_at_level}, again.empty() ? own : again);
  if (medians.size() > count && !WasBaseMeasured(match, *settings.merge_base)) {
    const BaseLevel next = BaseLevelOf(FirstCommitsMedians(match.history, unit));
    const double last = levels.back().value;
    if (tests.AreApart(next.value, last) && !tests.IsChanceGain(next, last)) levels.push_back(next);
  }
  Evidence evidence = TestAgainstLevels(tests, std::move(levels), unit, comparison);
  if (comparison.doubt.empty() && again.empty())
    comparison.doubt = DoubtOfMachine(tests, benchmark, latest, evidence);
  if (comparison.detail.empty() && comparison.doubt.empty() &&
      tests.AreApart(present.level, past.level) && tests.AreApart(present.level, evidence.before)) {
    comparison.detail = "the main branch has since moved to " + FormatQuantity(present.level, unit);
  }
  return evidence;
}

bool MainHasBeenAsBad(const Benchmark& benchmark, const RunSamples& after,
                      const ComparisonSettings& settings) {
  const std::vector<double> medians = MediansOf(benchmark.match.reference, benchmark.unit);
  const HistorySummary past = SummarizeHistory(medians);
  const LevelTests tests(benchmark, after, past, settings);
  return std::ranges::any_of(LevelsOfHistory(medians), [&](double level) {
    return !tests.IsLoss(tests.Against({level, past.runs_at_level}));
  });
}

bool MayHaveRisenOnMain(const Match& match, const ResourceChange& change, const MergeBase& base) {
  const auto has_it = [&change](const Measurement* run) {
    return FindValue(run->counters, change.counter) >= change.after;
  };
  if (base.hidden.contains(match.reference.front()->key))
    return std::ranges::any_of(match.reference, has_it);
  return !match.history.empty() && !WasBaseMeasured(match, base) && has_it(match.history.front());
}

}  // namespace benchwatch
