#include "core/analysis/detection/detector.h"

#include <algorithm>
#include <cmath>

#include "core/analysis/detection/lasting_step.h"
#include "core/analysis/statistics.h"

namespace benchwatch {
namespace {

// Distances here are on the scale of a RunWindow.

// The narrowest kernel of the search is this many times `min_change`, within these bounds.
constexpr double kLeastWidthInChanges = 1.2;
constexpr double kWidestLeastWidth = 0.006;
constexpr double kNarrowestLeastWidth = 0.0001;

// These constants belong to the drift test.
constexpr int kRunsForAnchor = 24;
constexpr int kRunsInBlock = 12;
constexpr int kBlocks = 3;
constexpr double kDriftSpreads = 9;
// A drift counts as a step if the series went this share of the way from one block to the next.
constexpr double kShareOfStep = 0.6;

// A step seen in three runs is withdrawn if the series is back within this many.
constexpr int kRunsOnTrial = 8;
// Its runs are then set aside, unless this many are already: bursts that keep coming are noise.
constexpr int kMostRunsAside = 18;

double Percent(double distance) { return 100 * std::expm1(std::min(distance, 100.0)); }

// Gives the levels before and after a shift, and a t-test on the scale of `window`.
Shift Compare(const RunWindow& window, std::span<const double> before,
              std::span<const double> after) {
  const auto scale = [&window](std::span<const double> raw) {
    std::vector<double> scaled;
    for (const double value : raw) scaled.push_back(window.Scale(value));
    return scaled;
  };
  const MeanComparison test = CompareMeans(scale(before), scale(after));
  const double level = Median(after);
  return {.before = Median(before),
          .after = level,
          .after_low = window.Moved(level, -test.margin),
          .after_high = window.Moved(level, test.margin),
          .p_value = test.p_value};
}

}  // namespace

Detector::Update Detector::Add(double value, std::optional<double> scatter) {
  scatters_[runs_ % kQuickRuns] = scatter.value_or(HUGE_VAL);
  ring_.Put(runs_++, value);

  const RunWindow window = Window();
  search_.Add(window, LeastKernelWidth());
  if (settings_.method != Method::kAuto) return {};
  if (WithdrawBurst(window)) return {.withdrawn = true};
  if (!may_withdraw_) search_.Settle(level_start_);

  const int start = window.PositionOf(level_start_);
  if (const auto step =
          FindClearStep(window, start, std::ranges::max(scatters_), WorseDirection(), settings_)) {
    for (const int outlier : step->outliers) {
      ring_.set_aside[window.RunAt(outlier) % kWindowRuns] = true;
    }
    const Shift shift = StartLevel(window.RunAt(step->split));
    if (!step->outliers.empty()) RestartSearch();
    return {shift};
  }
  std::optional<int> split = FindLastingStep(window, start, search_, settings_);
  if (!split) split = FindMixedStep(window, start, settings_);
  if (split) return {StartLevel(window.RunAt(*split))};

  if (runs_at_level() <= kRunsForAnchor) anchor_ = Level();
  if (!HasDrifted(window)) return {};
  if (const auto missed = FindStepBehindDrift(window)) return {StartLevel(window.RunAt(*missed))};
  return {StartLevel(window.RunAt(window.size() - kRunsInBlock), /*gradual=*/true)};
}

void Detector::AddAside(double value) {
  search_.Skip(runs_);
  ring_.Put(runs_, value);
  ring_.set_aside[runs_++ % kWindowRuns] = true;
  may_withdraw_ = false;
}

Shift Detector::SetAsideWorse(std::int64_t first, double threshold) {
  std::vector<double> worse;
  std::vector<double> others;
  for (std::int64_t run = first; run < runs_; ++run) {
    const bool is_worse = Towards(WorseDirection(), ValueOf(run) - threshold) > 0;
    (is_worse ? worse : others).push_back(ValueOf(run));
    ring_.set_aside[run % kWindowRuns] = is_worse;
    ring_.starts_level[run % kWindowRuns] = run == first;
  }
  level_start_ = first;
  anchor_ = Level();
  may_withdraw_ = false;
  RestartSearch();

  Shift shift = Compare(Window(), others, worse);
  shift.index = first;
  shift.detected_at = runs_ - 1;
  shift.regression = true;
  return shift;
}

Shift Detector::StartLevelAt(std::int64_t first) {
  for (std::int64_t run = first; run < runs_; ++run) ring_.set_aside[run % kWindowRuns] = false;
  const RunWindow window = Window();
  const int split = std::max(window.PositionOf(first), window.PositionOf(level_start_) + 1);
  const Shift shift = StartLevel(window.RunAt(split));
  RestartSearch();
  return shift;
}

void Detector::RestoreRuns() {
  ring_.set_aside.fill(false);
  RestartSearch();
}

double Detector::LeastKernelWidth() const {
  return std::clamp(settings_.min_change_percent / 100 * kLeastWidthInChanges, kNarrowestLeastWidth,
                    kWidestLeastWidth);
}

void Detector::RestartSearch() {
  const RunWindow window = Window();
  search_.Restart(window, window.PositionOf(level_start_), LeastKernelWidth());
}

RunWindow Detector::Window() const { return {ring_, runs_}; }

int Detector::EndWithout(const RunWindow& window, std::int64_t suspects) const {
  return std::max(window.PositionOf(runs_ - suspects), window.PositionOf(level_start_) + 1);
}

bool Detector::WithdrawBurst(const RunWindow& window) {
  may_withdraw_ = may_withdraw_ && runs_at_level() <= kRunsOnTrial;
  const int start = window.PositionOf(level_start_);
  const int back = window.size() - 2;
  if (!may_withdraw_ || back - start < 2) return false;
  const double before = Median(window.Scaled(window.PositionOf(earlier_start_), start));
  const double step = window.Scale(step_level_) - before;
  for (const double value : window.Scaled(back, window.size())) {
    if (std::abs(value - before) >= std::abs(step) / 4) return false;
  }
  if (std::ranges::count(ring_.set_aside, true) < kMostRunsAside) {
    for (int i = start; i < back; ++i) ring_.set_aside[window.RunAt(i) % kWindowRuns] = true;
  }
  ring_.starts_level[level_start_ % kWindowRuns] = false;
  level_start_ = earlier_start_;
  anchor_ = earlier_anchor_;
  may_withdraw_ = false;
  RestartSearch();
  return true;
}

bool Detector::HasDrifted(const RunWindow& window) const {
  const int end = window.size();
  if (runs_at_level() < kRunsForAnchor + kBlocks * kRunsInBlock ||
      end - window.PositionOf(level_start_) < kBlocks * kRunsInBlock) {
    return false;
  }
  const double now = Median(window.Raw(end - kRunsInBlock, end));
  if (now == anchor_ || RatioPercent(anchor_, now) < 1.5 * settings_.min_change_percent)
    return false;

  // The earlier blocks must have moved part of the way. The step tests handle a sudden move.
  const double origin = window.Scale(anchor_);
  const double way = window.Scale(now) - origin;
  std::vector<double> residuals;
  for (int block = 0; block < kBlocks; ++block) {
    const int from = end - (kBlocks - block) * kRunsInBlock;
    const auto runs = window.Scaled(from, from + kRunsInBlock);
    const double level = Median(runs);
    if ((level - origin) / way <= (block + 1.0) / (kBlocks + 1)) return false;
    for (const double value : runs) residuals.push_back(value - level);
  }
  return std::abs(way) > kDriftSpreads * settings_.caution * RobustSpread(residuals);
}

std::optional<int> Detector::FindStepBehindDrift(const RunWindow& window) const {
  const int start = window.PositionOf(level_start_);
  const int end = window.size();
  const double origin = window.Scale(anchor_);
  const double now = Median(window.Scaled(end - kRunsInBlock, end));
  const int onset = FindOnset(window, start, origin, now);
  if (onset - start < kShortestLevel || end - onset < kRunsInBlock) return std::nullopt;
  const double before = Median(window.Raw(std::max(start, onset - kRunsInBlock), onset));
  const double after = Median(window.Raw(onset, onset + kRunsInBlock));
  const double share = (window.Scale(after) - window.Scale(before)) / (now - origin);
  const bool is_step =
      share > kShareOfStep &&
      IsWorthReporting(Median(window.Raw(start, onset)), Median(window.Raw(onset, end)), settings_);
  return is_step ? std::optional(onset) : std::nullopt;
}

Shift Detector::StartLevel(std::int64_t first, bool gradual) {
  const RunWindow window = Window();
  const int start = window.PositionOf(level_start_);
  const int split = window.PositionOf(first);
  Shift shift = Compare(window, window.Raw(start, split), window.Raw(split, window.size()));
  shift.index = first;
  shift.detected_at = runs_ - 1;
  shift.gradual = gradual;
  if (gradual) shift.before = anchor_;
  shift.regression = (shift.after > shift.before) == (better_ == Better::kLower);

  earlier_start_ = level_start_;
  earlier_anchor_ = anchor_;
  level_start_ = shift.index;
  anchor_ = shift.after;
  step_level_ = shift.after;
  ring_.starts_level[level_start_ % kWindowRuns] = true;
  may_withdraw_ = runs_at_level() < kShortestLevel;
  return shift;
}

Shift Detector::ShiftTo(std::span<const double> values, std::int64_t suspects) const {
  const RunWindow window = Window();
  Shift shift = Compare(
      window, window.Raw(window.PositionOf(level_start_), EndWithout(window, suspects)), values);
  shift.regression = (shift.after > shift.before) == (better_ == Better::kLower);
  return shift;
}

double Detector::Level() const {
  std::array<double, kWindowRuns> values{};
  std::size_t count = 0;
  for (std::int64_t run = std::max(level_start_, runs_ - kWindowRuns); run < runs_; ++run) {
    if (!ring_.set_aside[run % kWindowRuns]) values[count++] = ValueOf(run);
  }
  return SelectQuantile(std::span(values).first(count), 0.5);
}

double Detector::NoisePercent(std::int64_t suspects) const {
  const RunWindow window = Window();
  return Percent(window.NoiseTowards(WorseDirection(), EndWithout(window, suspects)).spread);
}

double Detector::SpreadOverJitter(std::int64_t suspects) const {
  constexpr double kNormalSpreadInJitters = 1.75;
  const RunWindow window = Window();
  const int end = EndWithout(window, suspects);
  const double spread = window.NoiseTowards(WorseDirection(), end).spread;
  const double calm = kNormalSpreadInJitters * window.JitterBefore(end);
  return spread >= 2 * calm ? 2 : std::max(1.0, spread / calm);
}

std::optional<double> Detector::VisiblePercent() const {
  const RunWindow window = Window();
  if (std::ranges::min(window.Raw(0, window.size())) <= 0) return std::nullopt;
  const bool has_samples = std::isfinite(std::ranges::max(scatters_));
  const auto step = SmallestQuickLoss(window, WorseDirection(), has_samples, settings_);
  if (!step) return std::nullopt;
  return std::max(Percent(*step), settings_.min_change_percent);
}

}  // namespace benchwatch
