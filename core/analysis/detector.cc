#include "core/analysis/detector.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>
#include <vector>

#include "core/analysis/distributions.h"
#include "core/analysis/statistics.h"

namespace benchwatch {
namespace {

// How many of the latest runs are tried as a new level. Few runs must lie far out; many need not.
constexpr std::array kStreaks{3, 4, 6, 8, 12, 16};

// A streak is a change if independent runs would all lie so far out with a probability below this.
// It is far below any usual significance level because real noise comes in bursts.
constexpr double kStreakProbability = 1e-18;

constexpr int kFewestForNoise = 5;
constexpr int kFewestForLevel = 3;

// The distance from the level, in spreads, that each run of a streak must exceed.
double Threshold(int streak, int runs_behind_spread) {
  return StudentThreshold(std::pow(kStreakProbability, 1.0 / streak), runs_behind_spread - 1);
}

}  // namespace

// The detector's runs, oldest first. They are logarithms where all are positive, because timing
// noise is proportional to the level.
class Detector::Window {
 public:
  explicit Window(const Detector& detector)
      : first_run_(std::max<std::int64_t>(0, detector.runs_ - kWindow)) {
    for (std::int64_t run = first_run_; run < detector.runs_; ++run) {
      if (run > first_run_ && detector.starts_level_[run % kWindow]) starts_.push_back(size());
      raw_.push_back(detector.values_[run % kWindow]);
    }
    logarithmic_ = std::ranges::min(raw_) > 0;
    scaled_ = raw_;
    if (logarithmic_)
      std::ranges::transform(raw_, scaled_.begin(), [](double v) { return std::log(v); });
  }

  [[nodiscard]] int size() const { return static_cast<int>(raw_.size()); }
  [[nodiscard]] bool logarithmic() const { return logarithmic_; }
  [[nodiscard]] std::int64_t RunAt(int position) const { return first_run_ + position; }

  // The runs at the current level before `split`, and the runs from `split` on.
  [[nodiscard]] std::span<const double> Before(int split) const {
    return std::span(scaled_).first(split).subspan(starts_.back());
  }
  [[nodiscard]] std::span<const double> After(int split) const {
    return std::span(scaled_).subspan(split);
  }
  [[nodiscard]] double LevelBefore(int split) const {
    return Median(std::span(raw_).first(split).subspan(starts_.back()));
  }
  [[nodiscard]] double LevelAfter(int split) const {
    return Median(std::span(raw_).subspan(split));
  }

  [[nodiscard]] double Shifted(double value, double distance) const {
    constexpr double kFarthest = 100;  // Keeps the result finite.
    return logarithmic_ ? value * std::exp(std::min(distance, kFarthest)) : value + distance;
  }

  // The noise before `split`. Each run counts by its distance from its own level, so that what was
  // learned outlasts a change; a new level that is noisier than the past counts as it is.
  [[nodiscard]] double Spread(int split) const {
    std::vector<double> residuals;
    for (std::size_t i = 0; i < starts_.size(); ++i) {
      const int end = i + 1 < starts_.size() ? starts_[i + 1] : split;
      const auto level = std::span(scaled_).first(end).subspan(starts_[i]);
      const double median = Median(level);
      for (const double value : level) residuals.push_back(value - median);
    }
    return std::max(RobustSpread(residuals), ScaledMad(Before(split)));
  }

  [[nodiscard]] bool CanSplitAt(int split) const {
    return split >= kFewestForNoise && split - starts_.back() >= kFewestForLevel;
  }

  // Whether the last `streak` runs have all left the level on the same side.
  [[nodiscard]] bool HasLeft(int streak, double min_change_percent) const {
    const int split = size() - streak;
    const double level = LevelBefore(split);
    const auto [least, most] = std::ranges::minmax(std::span(raw_).subspan(split));
    if (least <= level && level <= most) return false;
    const double nearest = least > level ? least : most;
    if (RatioPercent(level, nearest) < min_change_percent) return false;
    const double distance = logarithmic_ ? std::log(nearest) - std::log(level) : nearest - level;
    return std::abs(distance) > Threshold(streak, split) * Spread(split);
  }

  // Moves `split` back over the runs that are nearer to the new level than to the old.
  [[nodiscard]] int FirstChanged(int split) const {
    const double before = Median(Before(split));
    const double after = Median(After(split));
    while (split > size() - kPlaces + 1 && CanSplitAt(split - 1) &&
           std::abs(scaled_[split - 1] - after) < std::abs(scaled_[split - 1] - before)) {
      --split;
    }
    return split;
  }

 private:
  std::int64_t first_run_;
  std::vector<double> raw_;
  std::vector<double> scaled_;
  std::vector<int> starts_{0};  // Where each level begins.
  bool logarithmic_ = false;
};

double RatioPercent(double a, double b) {
  if (a == b) return 0;
  if (a == 0 || b == 0 || (a < 0) != (b < 0)) return std::numeric_limits<double>::infinity();
  return 100 * (std::max(a / b, b / a) - 1);
}

std::optional<Change> Detector::Add(RunPlace place, double value) {
  values_[runs_ % kWindow] = value;
  starts_level_[runs_ % kWindow] = false;
  places_[runs_ % kPlaces] = place;
  ++runs_;

  const Window window(*this);
  const auto* streak = std::ranges::find_if(kStreaks, [&](int length) {
    return window.CanSplitAt(window.size() - length) &&
           window.HasLeft(length, settings_.min_change_percent);
  });
  if (streak == kStreaks.end()) return std::nullopt;

  const int split = window.FirstChanged(window.size() - *streak);
  level_start_ = window.RunAt(split);
  starts_level_[level_start_ % kWindow] = true;

  const double before = window.LevelBefore(split);
  const double after = window.LevelAfter(split);
  const MeanComparison test = CompareMeans(window.Before(split), window.After(split));
  return Change{.index = level_start_,
                .detected_at = runs_ - 1,
                .last_before = places_[(level_start_ - 1) % kPlaces],
                .first_after = places_[level_start_ % kPlaces],
                .detected_time = place.time,
                .before = before,
                .after = after,
                .after_low = window.Shifted(after, -test.margin),
                .after_high = window.Shifted(after, test.margin),
                .p_value = test.p_value,
                .regression = (after > before) == (better_ == Better::kLower)};
}

double Detector::Level() const {
  const Window window(*this);
  return window.LevelBefore(window.size());
}

std::optional<double> Detector::NoisePercent() const {
  const Window window(*this);
  if (!window.logarithmic()) return std::nullopt;
  return 100 * (window.Shifted(1, window.Spread(window.size())) - 1);
}

std::optional<double> Detector::VisiblePercent() const {
  const Window window(*this);
  if (!window.logarithmic() || !window.CanSplitAt(window.size())) return std::nullopt;
  // A step must clear the threshold by about one spread for all three of its runs to do so.
  const double spreads = Threshold(kStreaks.front(), window.size()) + 1;
  const double percent = 100 * (window.Shifted(1, spreads * window.Spread(window.size())) - 1);
  return std::max(percent, settings_.min_change_percent);
}

}  // namespace benchwatch
