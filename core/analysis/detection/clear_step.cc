#include "core/analysis/detection/clear_step.h"

#include <algorithm>

#include "core/analysis/detection/start_search.h"
#include "core/analysis/statistics.h"
#include "core/model/change.h"

namespace benchwatch {
namespace {

// Distances here are on the scale of a RunWindow.

// The nearest of three runs, and their median, must be this many spreads from the level.
constexpr double kNearestSpreads = 4;
constexpr double kMedianSpreads = 5.5;
// Their median must also be this many times as far as any two runs in a row have strayed.
constexpr double kBeyondPastStrays = 1.5;
// Each of six runs must be this many spreads from the level.
constexpr double kWholeLevelSpreads = 5;
// No test can pass unless two of the latest runs are this many jitters from the level.
constexpr double kLeastJitters = 3;

// Three single figures cannot be told from a burst, except in three cases. First, the step is this
// large, and twice as far as any run has strayed.
constexpr double kGrossStep = 1;
// The other two cases need this many earlier runs.
constexpr int kFewestToKnowNoise = 16;
// Second, no run has strayed this far.
constexpr double kSteadyStray = 0.006;
// Third, the step is this many times as far as any run has strayed.
constexpr double kFarBeyondStrays = 16;
// Three runs that undo the last step, to within this share, need none of those cases.
constexpr double kShareOffInRecovery = 0.25;

// A loss is also tested against the noise without blips and better runs, at this much more caution.
constexpr double kCautionWithoutBlips = 1.2;
// Runs that are not calm must show a loss this large for that test.
constexpr double kLeastLossWithoutBlips = 0.08;
// Noise often has two levels that are closer than this. So if its runs are not calm, a smaller step
// is left to the slower tests, except for a loss that three runs show.
constexpr double kSmallStep = 0.015;

// A loss may show in this many runs although some of them fall short of it.
constexpr int kRunsAmongOutliers = 5;
// A run that falls short of a loss has still moved if it is this many spreads from the level.
constexpr double kMovedSpreads = 2;
// It falls short if it shows less than this share of the loss.
constexpr double kShareOfLoss = 0.667;
// That is usual if it is by less than this many times as much as an earlier run was better.
constexpr double kUsualShortfall = 1.3;
// The loss must be this many times as far as any run has strayed to the worse side.
constexpr double kBeyondWorseRuns = 2;

// The search for the first run of a step gives up after this many runs at the old level.
constexpr double kRunsToSearchPast = 1.5;
// It leaves at least this many runs to the old level.
constexpr int kFewestAtOldLevel = 2;

// The last runs of a window, as a candidate for a step.
struct Candidate {
  int split = 0;
  double level = 0;  // The level of the earlier runs.
  Direction side = Direction::kAbove;
  double size = 0;
  // The samples of each run agree with each other far better than with the level, so the runs were
  // not disturbed.
  bool calm = false;

  [[nodiscard]] double DistanceOf(double value) const { return Towards(side, value - level); }
};

// How far the median of three calm runs must be from the level.
double CalmThreshold(const Noise& noise, double caution) {
  return std::max(kMedianSpreads * noise.spread * caution, kBeyondPastStrays * noise.burst);
}

// How far it must be if they are not calm, or if each run is a single figure.
double BurstThreshold(const Noise& noise, double caution, int runs_before) {
  double threshold = std::max(kGrossStep, 2 * noise.farthest);
  if (runs_before >= kFewestToKnowNoise) {
    const double factor = noise.farthest < kSteadyStray ? kBeyondPastStrays : kFarBeyondStrays;
    threshold = std::min(threshold, factor * noise.farthest);
  }
  return std::max(threshold, CalmThreshold(noise, caution));
}

double QuickThreshold(const Noise& noise, double caution, int runs_before, bool calm) {
  return calm ? CalmThreshold(noise, caution) : BurstThreshold(noise, caution, runs_before);
}

class StepFinder {
 public:
  StepFinder(const RunWindow& window, int start, double scatter, Direction worse,
             const DetectorSettings& settings)
      : window_(window), start_(start), scatter_(scatter), worse_(worse), settings_(settings) {}

  // A cheap test that most runs of a series fail, which saves the others.
  [[nodiscard]] bool MayHaveStep() const {
    const int end = window_.size();
    const int split = end - kQuickRuns;
    if (!HasLevelBefore(split)) return false;
    if (split - start_ < kShortestLevel) return true;
    const double level = Median(window_.Scaled(start_, split));
    const double least = kLeastJitters * settings_.caution * window_.JitterBefore(split);
    const auto is_far = [&](double value) { return std::abs(value - level) > least; };
    return std::ranges::count_if(window_.Scaled(end - kRunsAmongOutliers, end), is_far) >= 2;
  }

  // Whether the last `runs` runs are all far from the level.
  [[nodiscard]] std::optional<ClearStep> FindUnbroken(int runs) const {
    const int end = window_.size();
    const int split = end - runs;
    if (!HasLevelBefore(split) || split < runs) return std::nullopt;
    const auto step = MakeCandidate(split, Median(window_.Raw(split, end)));
    if (!step) return std::nullopt;
    const auto [least, most] = std::ranges::minmax(window_.Scaled(split, end));
    const double nearest = std::min(step->DistanceOf(least), step->DistanceOf(most));
    if (nearest <= std::log1p(settings_.min_change_percent / 200)) return std::nullopt;

    const bool trusted = step->calm || IsRecovery(*step);
    const bool urgent = step->side == worse_ && runs == kQuickRuns;
    if (!trusted && !urgent && step->size < kSmallStep) return std::nullopt;

    const auto stands_out = [&](const Noise& noise, double caution) {
      if (runs > kQuickRuns) {
        return nearest > std::max(kWholeLevelSpreads * noise.spread * caution, noise.burst);
      }
      return nearest > kNearestSpreads * noise.spread * caution &&
             step->size > QuickThreshold(noise, caution, split, trusted);
    };
    const bool may_omit_blips =
        step->side == worse_ && (step->calm || step->size > kLeastLossWithoutBlips);
    const bool clear = stands_out(window_.NoiseBefore(split), settings_.caution) ||
                       (may_omit_blips && stands_out(NoiseWithoutBlips(*step), MoreCaution()));
    return clear ? std::optional(ClearStep{FirstRunOf(*step)}) : std::nullopt;
  }

  // Whether the last `runs` runs show a loss although some fall short of it, as they do in a series
  // that is now and then better than usual.
  [[nodiscard]] std::optional<ClearStep> FindAmongOutliers(int runs) const {
    const int end = window_.size();
    const int split = end - runs;
    if (!HasLevelBefore(split) || split < kFewestToKnowNoise) return std::nullopt;
    // At least two runs must be at the new level, so the second worst stands for it.
    std::vector<double> sorted(window_.Raw(split, end).begin(), window_.Raw(split, end).end());
    std::ranges::sort(sorted);
    const auto step = MakeCandidate(split, sorted[worse_ == Direction::kAbove ? runs - 2 : 1]);
    if (!step || step->side != worse_ || (!step->calm && runs < kRunsAmongOutliers)) {
      return std::nullopt;
    }
    const double worst_stray = window_.FarthestTowards(worse_, split);
    if (step->size <= kBeyondWorseRuns * worst_stray) return std::nullopt;

    const Noise noise = NoiseWithoutBlips(*step);
    const double threshold =
        std::max(CalmThreshold(noise, MoreCaution()), kShareOfLoss * step->size);
    const double moved = kMovedSpreads * noise.spread * settings_.caution;
    if (step->size <= threshold || step->DistanceOf(window_[split]) <= moved) return std::nullopt;

    ClearStep found{FirstRunOf(*step)};
    double nearest = step->size;
    for (int position = split; position < end; ++position) {
      const double distance = step->DistanceOf(window_[position]);
      if (distance <= threshold) found.outliers.push_back(position);
      nearest = std::min(nearest, distance);
    }
    const bool all_moved = nearest > moved;
    // Runs that are not calm may be a burst, unless all have moved in a series that is steady.
    if (!step->calm && (!all_moved || worst_stray >= kSteadyStray)) return std::nullopt;
    // Three runs at the new level need one sign that the others belong to it, and two need both.
    const bool usual_shortfall =
        step->size - nearest < kUsualShortfall * window_.FarthestTowards(Opposite(worse_), split);
    const auto at_level = runs - std::ssize(found.outliers);
    const int signs = (all_moved ? 1 : 0) + (usual_shortfall ? 1 : 0);
    return at_level + signs > kQuickRuns ? std::optional(found) : std::nullopt;
  }

 private:
  [[nodiscard]] bool HasLevelBefore(int split) const {
    return split - start_ >= kQuickRuns && split >= kFewestBeforeStep;
  }

  // Returns nothing if a step at `split` to the raw value `after` is too small to report.
  [[nodiscard]] std::optional<Candidate> MakeCandidate(int split, double after) const {
    const double before = Median(window_.Raw(start_, split));
    if (!IsWorthReporting(before, after, settings_)) return std::nullopt;
    return Candidate{.split = split,
                     .level = window_.Scale(before),
                     .side = DirectionOf(after - before),
                     .size = std::abs(window_.Scale(after) - window_.Scale(before)),
                     .calm = scatter_ < std::abs(after - before)};
  }

  // Whether `step` is a gain that leads back to where the series was before its present level.
  [[nodiscard]] bool IsRecovery(const Candidate& step) const {
    if (step.side == worse_ || start_ < kShortestLevel) return false;
    const double earlier = Median(window_.Scaled(start_ - kShortestLevel, start_));
    return std::abs(step.DistanceOf(earlier) - step.size) < kShareOffInRecovery * step.size;
  }

  [[nodiscard]] Noise NoiseWithoutBlips(const Candidate& step) const {
    return window_.NoiseTowards(worse_, step.split);
  }

  [[nodiscard]] double MoreCaution() const { return kCautionWithoutBlips * settings_.caution; }

  // The step may have begun before the runs that showed it. Each earlier run counts from 1 for the
  // step, if it is at the new level, to 1 against it, if it is at the old one.
  [[nodiscard]] int FirstRunOf(const Candidate& step) const {
    int first = step.split;
    double votes = 0;
    for (int position = first - 1;
         position - start_ >= kFewestAtOldLevel && votes > -kRunsToSearchPast; --position) {
      votes += std::clamp(2 * step.DistanceOf(window_[position]) / step.size - 1, -1.0, 1.0);
      if (votes <= 0) continue;
      first = position;
      votes = 0;
    }
    return first;
  }

  const RunWindow& window_;
  int start_;
  double scatter_;
  Direction worse_;
  const DetectorSettings& settings_;
};

}  // namespace

std::optional<ClearStep> FindClearStep(const RunWindow& window, int start, double scatter,
                                       Direction worse, const DetectorSettings& settings) {
  const StepFinder finder(window, start, scatter, worse, settings);
  if (!finder.MayHaveStep()) return std::nullopt;
  std::optional<ClearStep> step = finder.FindUnbroken(kQuickRuns);
  for (int runs = kRunsAmongOutliers; !step && runs > kQuickRuns; --runs) {
    step = finder.FindAmongOutliers(runs);
  }
  return step ? step : finder.FindUnbroken(kShortestLevel);
}

std::optional<double> SmallestQuickLoss(const RunWindow& window, Direction worse, bool has_samples,
                                        const DetectorSettings& settings) {
  const int end = window.size();
  if (end < kFewestBeforeStep) return std::nullopt;
  // A step must exceed the threshold by about one spread for its three runs to do so.
  const auto smallest = [&](const Noise& noise, double caution) {
    return QuickThreshold(noise, caution, end, has_samples) + noise.spread;
  };
  const double without_blips =
      std::max(smallest(window.NoiseTowards(worse, end), kCautionWithoutBlips * settings.caution),
               has_samples ? 0 : kLeastLossWithoutBlips);
  return std::min(smallest(window.NoiseBefore(end), settings.caution), without_blips);
}

bool IsWorthReporting(double before, double after, const DetectorSettings& settings) {
  return before != after && RatioPercent(before, after) >= settings.min_change_percent;
}

}  // namespace benchwatch
