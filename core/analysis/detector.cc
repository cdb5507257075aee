#include "core/analysis/detector.h"

#include <algorithm>
#include <cmath>

#include "core/analysis/statistics.h"

namespace benchwatch {
namespace {

// Distances here are on the scale of a RunWindow.

// A clear step. Its nearest run and its median must be this many spreads away.
constexpr double kNearestSpreads = 4;
constexpr double kMedianSpreads = 5.5;
constexpr double kWholeLevelSpreads = 5;
constexpr double kBeyondPastStrays = 1.5;
constexpr int kFewestBeforeStep = 4;
// Three single figures cannot be told from a burst, unless the series has never strayed further
// than kSteady, or they dwarf all of its strays, or they are gross.
constexpr int kFewestToBeSteady = 16;
constexpr double kSteady = 0.006;
constexpr double kDwarfs = 16;
constexpr double kGross = 1;

// A lasting step.
constexpr double kLeadNats = 5.5;
constexpr int kOldestStart = 40;
constexpr double kWidestLeastWidth = 0.006;
constexpr double kNarrowestLeastWidth = 0.0001;

// A drift.
constexpr int kRunsForAnchor = 24;
constexpr int kRunsInBlock = 12;
constexpr int kBlocks = 3;
constexpr double kDriftSpreads = 9;

// A step seen in three runs is withdrawn if the series is back within this many.
constexpr int kRunsOnTrial = 8;

double Percent(double distance) { return 100 * std::expm1(std::min(distance, 100.0)); }

// The distance of the nearest of `values` from `level`, or 0 if they are not all on one side.
double Clearance(std::span<const double> values, double level) {
  const auto [least, most] = std::ranges::minmax(values);
  return std::max({0.0, least - level, level - most});
}

bool IsNearer(double value, double near, double far) {
  return std::abs(value - near) < std::abs(value - far);
}

// The levels of both, and a t-test on the scale of `window`.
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

Detector::News Detector::Add(double value, std::optional<double> scatter) {
  ring_.values[runs_ % kWindowRuns] = value;
  ring_.starts_level[runs_ % kWindowRuns] = false;
  scatters_[runs_ % kQuickRuns] = scatter.value_or(HUGE_VAL);
  ++runs_;

  const RunWindow window = Window();
  search_.Add(window, std::clamp(settings_.min_change_percent / 100 * 1.2, kNarrowestLeastWidth,
                                 kWidestLeastWidth));
  if (settings_.method != Method::kAuto) return {};
  if (WithdrawBurst(window)) return {.withdrawn = true};
  if (!on_trial_) search_.Settle(level_start_);

  std::optional<int> split = FindClearStep(window);
  if (!split) split = FindLastingStep(window);
  if (split) return {StartLevel(window, *split, /*gradual=*/false)};
  if (runs_at_level() <= kRunsForAnchor) anchor_ = Level();
  if (HasDrifted(window)) return {StartLevel(window, window.size() - kRunsInBlock, true)};
  return {};
}

RunWindow Detector::Window() const { return {ring_, runs_}; }

int Detector::EndWithout(const RunWindow& window, std::int64_t suspects) const {
  return std::max(window.PositionOf(runs_ - suspects), window.PositionOf(level_start_) + 1);
}

bool Detector::WithdrawBurst(const RunWindow& window) {
  on_trial_ = on_trial_ && runs_at_level() <= kRunsOnTrial;
  if (!on_trial_ || runs_at_level() < kQuickRuns + 2) return false;
  const int start = window.PositionOf(level_start_);
  const double before = Median(window.Scaled(window.PositionOf(earlier_start_), start));
  const double step = Median(window.Scaled(start, start + kQuickRuns)) - before;
  for (const double value : window.Scaled(window.size() - 2, window.size())) {
    if (std::abs(value - before) >= std::abs(step) / 4) return false;
  }
  ring_.starts_level[level_start_ % kWindowRuns] = false;
  level_start_ = earlier_start_;
  anchor_ = earlier_anchor_;
  on_trial_ = false;
  return true;
}

std::optional<int> Detector::FindClearStep(const RunWindow& window) const {
  const int start = window.PositionOf(level_start_);
  const int end = window.size();
  for (const int runs : {kQuickRuns, kShortestLevel}) {
    int split = end - runs;
    if (split - start < kQuickRuns || split < std::max(runs, kFewestBeforeStep)) break;
    const double level = Median(window.Scaled(start, split));
    const double nearest = Clearance(window.Scaled(split, end), level);
    if (Percent(nearest) < settings_.min_change_percent / 2 || nearest == 0) break;
    if (!IsWorthReporting(Median(window.Raw(start, split)), Median(window.Raw(split, end)))) break;

    const Noise noise = window.NoiseBefore(split);
    const double spread = noise.spread * settings_.caution;
    const double after = Median(window.Scaled(split, end));
    const double distance = std::abs(after - level);
    // A run whose samples agree with each other far better than with the level was not disturbed.
    const double step = std::abs(Median(window.Raw(split, end)) - Median(window.Raw(start, split)));
    const bool calm = std::ranges::max(scatters_) < step;
    const bool clear =
        runs == kQuickRuns
            ? nearest > kNearestSpreads * spread && distance > QuickBar(noise, split, calm)
            : nearest > std::max(kWholeLevelSpreads * spread, noise.burst);
    if (!clear) continue;
    while (split - start > kQuickRuns && IsNearer(window[split - 1], after, level)) --split;
    return split;
  }
  return std::nullopt;
}

double Detector::QuickBar(const Noise& noise, int runs_before, bool calm) const {
  const double bar =
      std::max(kMedianSpreads * noise.spread * settings_.caution, kBeyondPastStrays * noise.burst);
  if (calm) return bar;
  double strays = std::max(kGross, 2 * noise.farthest);
  if (runs_before >= kFewestToBeSteady) {
    const double factor = noise.farthest < kSteady ? kBeyondPastStrays : kDwarfs;
    strays = std::min(strays, factor * noise.farthest);
  }
  return std::max(bar, strays);
}

std::optional<int> Detector::FindLastingStep(const RunWindow& window) const {
  const auto [split, lead] = search_.FindBest(window);
  const int start = window.PositionOf(level_start_);
  const int end = window.size();
  if (lead <= kLeadNats * settings_.caution || split - start < kShortestLevel ||
      end - split > kOldestStart) {
    return std::nullopt;
  }
  if (!IsWorthReporting(Median(window.Raw(start, split)), Median(window.Raw(split, end)))) {
    return std::nullopt;
  }
  // The search also answers to a change in the noise alone, so most runs must really have moved.
  const double before = Median(window.Scaled(start, split));
  const double after = Median(window.Scaled(split, end));
  int votes = 0;
  for (const double value : window.Scaled(split, end))
    votes += IsNearer(value, after, before) ? 1 : -1;
  return votes >= kShortestLevel ? std::optional(split) : std::nullopt;
}

bool Detector::HasDrifted(const RunWindow& window) const {
  if (runs_at_level() < kRunsForAnchor + kBlocks * kRunsInBlock) return false;
  const int end = window.size();
  const double now = Median(window.Raw(end - kRunsInBlock, end));
  if (now == anchor_ || RatioPercent(anchor_, now) < 1.5 * settings_.min_change_percent)
    return false;

  // The earlier blocks must be on the way there; a sudden move is for the other two tests.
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

bool Detector::IsWorthReporting(double before, double after) const {
  return before != after && RatioPercent(before, after) >= settings_.min_change_percent;
}

Shift Detector::StartLevel(const RunWindow& window, int split, bool gradual) {
  const int start = window.PositionOf(level_start_);
  Shift shift = Compare(window, window.Raw(start, split), window.Raw(split, window.size()));
  shift.index = window.RunAt(split);
  shift.detected_at = runs_ - 1;
  shift.gradual = gradual;
  if (gradual) shift.before = anchor_;
  shift.regression = (shift.after > shift.before) == (better_ == Better::kLower);

  earlier_start_ = level_start_;
  earlier_anchor_ = anchor_;
  level_start_ = shift.index;
  anchor_ = shift.after;
  ring_.starts_level[level_start_ % kWindowRuns] = true;
  on_trial_ = runs_at_level() < kShortestLevel;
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
  const auto count = static_cast<int>(std::min<std::int64_t>(runs_at_level(), kWindowRuns));
  for (int i = 0; i < count; ++i) values[i] = ring_.values[(runs_ - 1 - i) % kWindowRuns];
  return SelectQuantile(std::span(values).first(count), 0.5);
}

double Detector::NoisePercent(std::int64_t suspects) const {
  const RunWindow window = Window();
  return Percent(window.NoiseBefore(EndWithout(window, suspects)).spread);
}

double Detector::Restlessness(std::int64_t suspects) const {
  constexpr double kNormalSpreadInJitters = 1.75;
  const RunWindow window = Window();
  const int end = EndWithout(window, suspects);
  const double spread = window.NoiseBefore(end).spread;
  const double calm = kNormalSpreadInJitters * window.JitterBefore(end);
  return spread >= 2 * calm ? 2 : std::max(1.0, spread / calm);
}

std::optional<double> Detector::VisiblePercent() const {
  const RunWindow window = Window();
  if (window.size() < kFewestBeforeStep || std::ranges::min(window.Raw(0, window.size())) <= 0) {
    return std::nullopt;
  }
  // A step must clear the bar by about one spread for its three runs to do so.
  const Noise noise = window.NoiseBefore(window.size());
  const bool has_samples = std::isfinite(std::ranges::max(scatters_));
  return std::max(Percent(QuickBar(noise, window.size(), has_samples) + noise.spread),
                  settings_.min_change_percent);
}

}  // namespace benchwatch
