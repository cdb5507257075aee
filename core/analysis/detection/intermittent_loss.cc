#include "core/analysis/detection/intermittent_loss.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "core/analysis/statistics.h"

namespace benchwatch {
namespace {

// Slow runs stand this many spreads clear of the normal runs.
constexpr double kSeparation = 5;
// They are at least this much worse than the baseline, as a logarithm.
constexpr double kLeastSize = 0.04;
// The normal runs are no further from the baseline than this share of the loss.
constexpr double kNormalOffset = 0.15;
// Real noise has slow periods of about two dozen runs. A loss must outlast them, unless it stands
// this many spreads clear.
constexpr int kFewestRuns = 36;
constexpr double kPlainSeparation = 25;
// A loss needs this many slow runs, in this many separate stretches.
constexpr int kFewestSlowRuns = 8;
constexpr int kFewestStretches = 4;
constexpr double kLeastShare = 0.125;
constexpr double kGreatestShare = 0.8;
// A stretch of this many slow runs is a level, which the detector reports by itself.
constexpr int kRunsInLevel = 10;
// Slow runs are new if they are this many times as frequent as before, and if the chance of that,
// times the number of earlier runs, is below the limit. A longer series has had more chances.
constexpr double kMoreFrequent = 4;
constexpr double kChanceOfNew = 0.04;
// Noise is seldom far from the normal runs, so the limit is higher for slow runs that are.
constexpr double kChanceOfPlainlyNew = 0.8;
constexpr double kFewestChances = 40;
// An earlier run counts as slow from this share of the threshold on.
constexpr double kEarlierShareOfBar = 0.6;
// After the baseline has moved, this many of the latest runs tell what is usual.
constexpr int kRunsAccepted = 32;

// A loss is over, or steady, after a stretch that its share would give this rarely.
constexpr double kChanceOfStretch = 0.00002;
constexpr int kShortestDecidingStretch = 12;
constexpr int kLongestDecidingStretch = 48;
// With each run, the earlier ones keep this much of their weight in the share.
constexpr double kFading = 0.995;

double LossOf(const Detector& detector, std::int64_t run, double baseline) {
  return LogLoss(detector.WorseDirection(), baseline, detector.ValueOf(run));
}

double ValueAt(const Detector& detector, double loss, double baseline) {
  return baseline * std::exp(Towards(detector.WorseDirection(), loss));
}

std::vector<double> LossesSince(const Detector& detector, std::int64_t first, double baseline) {
  std::vector<double> losses;
  for (auto run = std::max(first, detector.runs() - kWindowRuns); run < detector.runs(); ++run) {
    losses.push_back(LossOf(detector, run, baseline));
  }
  return losses;
}

// The median of the runs from number `first` on that are worse than `threshold`. There must be one
// among the latest kWindowRuns.
double SlowLevelSince(const Detector& detector, std::int64_t first, double threshold) {
  std::vector<double> slow;
  for (auto run = std::max(first, detector.runs() - kWindowRuns); run < detector.runs(); ++run) {
    const double value = detector.ValueOf(run);
    if (Towards(detector.WorseDirection(), value - threshold) > 0) slow.push_back(value);
  }
  return Median(slow);
}

struct Groups {
  std::vector<double> slow;
  std::vector<double> normal;
  int stretches = 0;  // Each is a series of slow runs in a row.
};

Groups SplitAt(std::span<const double> losses, double threshold) {
  Groups groups;
  bool was_slow = false;
  for (const double loss : losses) {
    if (loss > threshold && !was_slow) ++groups.stretches;
    was_slow = loss > threshold;
    (was_slow ? groups.slow : groups.normal).push_back(loss);
  }
  return groups;
}

// The part of `losses` after the last level of slow runs.
std::span<const double> AfterSlowLevels(std::span<const double> losses, double threshold) {
  std::size_t first = 0;
  int in_a_row = 0;
  for (std::size_t i = 0; i < losses.size(); ++i) {
    in_a_row = losses[i] > threshold ? in_a_row + 1 : 0;
    if (in_a_row >= kRunsInLevel) first = i + 1;
  }
  return losses.subspan(first);
}

// The end of `losses` in which slow runs exceed the least share by most. It starts with a slow run.
std::span<const double> SinceOnset(std::span<const double> losses, double threshold) {
  std::size_t length = 0;
  double best = 0;
  double excess = 0;
  for (std::size_t runs = 1; runs <= losses.size(); ++runs) {
    excess += (losses[losses.size() - runs] > threshold ? 1 : 0) - kLeastShare;
    if (excess <= best) continue;
    best = excess;
    length = runs;
  }
  return losses.last(length);
}

// An upper bound on the chance that at least `late_slow` slow runs fall among the last `late` runs,
// if `early_slow + late_slow` of them are spread at random over `early + late` runs.
double ChanceOfSoLate(double early, double early_slow, int late, int late_slow) {
  double chance = 1;
  for (int i = 0; i < late_slow; ++i) {
    chance *= (early_slow + i + 1.0) / (i + 1) * (late - i) / (early + late - i);
  }
  return chance;
}

// The length of a stretch of like runs that is too long for chance, if `share` of runs are like it.
int DecidingStretch(double share) {
  const double runs = std::log(kChanceOfStretch) / std::log(std::min(share, 0.99));
  return std::clamp(static_cast<int>(std::ceil(runs)), kShortestDecidingStretch,
                    kLongestDecidingStretch);
}

}  // namespace

IntermittentLossDetector::Event IntermittentLossDetector::Follow(const Detector& detector,
                                                                 double baseline) {
  if (loss_) {
    history_.SkipUpTo(detector.runs());
    return FollowLoss(detector);
  }
  history_.CountUpTo(detector, detector.runs() - kWindowRuns + 1);
  if (detector.settings().method != Method::kAuto || baseline <= 0) return Event::kNone;
  loss_ = Find(detector, baseline);
  if (!loss_) return Event::kNone;
  history_.CountUpTo(detector, loss_->first_index);
  history_.SkipUpTo(detector.runs());
  runs_ = static_cast<double>(detector.runs() - loss_->first_index);
  slow_runs_ = loss_->share * runs_;
  slow_in_a_row_ = 0;
  normal_in_a_row_ = 1;
  return Event::kBegan;
}

void IntermittentLossDetector::AcceptNoise(const Detector& detector) {
  history_ = {};
  history_.SkipUpTo(std::max<std::int64_t>(0, detector.runs() - kRunsAccepted));
  history_.CountUpTo(detector, detector.runs());
}

bool IntermittentLossDetector::IsSlow(double value, const Detector& detector) const {
  return loss_ && Towards(detector.WorseDirection(), value - loss_->threshold) > 0;
}

std::optional<IntermittentLoss> IntermittentLossDetector::Find(const Detector& detector,
                                                               double baseline) const {
  const DetectorSettings& settings = detector.settings();
  const double least = std::max(std::log1p(settings.min_change_percent / 100), kLeastSize);
  // Only the end of a stretch shows that it is not the start of a steady loss.
  const std::int64_t last = detector.runs() - 1;
  if (last - history_.next_run() < kFewestSlowRuns) return std::nullopt;
  const double latest_slow = LossOf(detector, last - 1, baseline);
  if (latest_slow <= least || LossOf(detector, last, baseline) > latest_slow / 2) {
    return std::nullopt;
  }

  const std::vector<double> all = LossesSince(detector, history_.next_run(), baseline);
  const double threshold = Median(SplitAt(all, latest_slow / 2).slow) / 2;
  const std::span<const double> recent = AfterSlowLevels(all, threshold);
  const std::span<const double> losses = SinceOnset(recent, threshold);
  const auto [slow, normal, stretches] = SplitAt(losses, threshold);
  if (std::ssize(slow) < kFewestSlowRuns || stretches < kFewestStretches ||
      all.back() > threshold) {
    return std::nullopt;
  }
  const double size = Median(slow);
  const double share = static_cast<double>(slow.size()) / static_cast<double>(losses.size());
  const double spread = RobustSpread(normal) * settings.caution;
  const double gap = QuartilesOf(slow).lower;
  const bool plain = gap >= kPlainSeparation * spread;
  const bool clear = plain || (gap >= kSeparation * spread && std::ssize(losses) >= kFewestRuns);
  if (!clear || size <= least || share > kGreatestShare ||
      std::abs(Median(normal)) > kNormalOffset * size) {
    return std::nullopt;
  }

  const double early = history_.runs() + static_cast<double>(all.size() - losses.size());
  const double early_slow =
      history_.RunsSlowerBy(threshold * kEarlierShareOfBar) +
      static_cast<double>(SplitAt(recent, threshold).slow.size() - slow.size());
  const double chance = ChanceOfSoLate(early, early_slow, static_cast<int>(losses.size()),
                                       static_cast<int>(slow.size()));
  const double limit =
      (plain ? kChanceOfPlainlyNew : kChanceOfNew) / std::max(early, kFewestChances);
  if (share * early <= kMoreFrequent * early_slow || chance >= std::pow(limit, settings.caution)) {
    return std::nullopt;
  }
  IntermittentLoss loss{.first_index = detector.runs() - std::ssize(losses),
                        .threshold = ValueAt(detector, threshold, baseline),
                        .share = share};
  loss.level = SlowLevelSince(detector, loss.first_index, loss.threshold);
  return loss;
}

IntermittentLossDetector::Event IntermittentLossDetector::FollowLoss(const Detector& detector) {
  const bool slow = IsSlow(detector.ValueOf(detector.runs() - 1), detector);
  // The share is taken as each stretch begins, so that it covers whole cycles.
  if (slow && normal_in_a_row_ > 0) loss_->share = slow_runs_ / runs_;
  runs_ = runs_ * kFading + 1;
  slow_runs_ = slow_runs_ * kFading + (slow ? 1 : 0);
  slow_in_a_row_ = slow ? slow_in_a_row_ + 1 : 0;
  normal_in_a_row_ = slow ? 0 : normal_in_a_row_ + 1;

  if (slow) loss_->level = SlowLevelSince(detector, loss_->first_index, loss_->threshold);
  const bool steady = slow_in_a_row_ >= DecidingStretch(loss_->share);
  if (!steady && normal_in_a_row_ < DecidingStretch(1 - loss_->share)) return Event::kNone;
  loss_.reset();
  return steady ? Event::kBecameSteady : Event::kEnded;
}

}  // namespace benchwatch
