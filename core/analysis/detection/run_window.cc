#include "core/analysis/detection/run_window.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "core/analysis/statistics.h"

namespace benchwatch {
namespace {

constexpr double kJitterQuantile = 0.35;
// A spread from n runs is widened by this over n, since few runs often understate it.
constexpr double kDoubt = 5;
// The runs of a blip are this many scaled median absolute deviations from their level.
constexpr double kBlipDeviations = 6;
// Blips are events, and not noise, if there are at most this many, and one in this many runs.
constexpr int kMostBlips = 3;
constexpr int kRunsForBlip = 12;

double Widening(int runs) { return 1 + kDoubt / runs; }

// Removes each stretch of residuals that are larger than `threshold`, if there are no more than
// `most`.
void RemoveBlips(std::vector<double>& residuals, double threshold, int most) {
  const auto is_far = [threshold](double residual) { return std::abs(residual) > threshold; };
  int blips = 0;
  for (std::size_t i = 0; i < residuals.size(); ++i) {
    if (is_far(residuals[i]) && (i == 0 || !is_far(residuals[i - 1]))) ++blips;
  }
  if (blips <= most) std::erase_if(residuals, is_far);
}

// The farthest that two residuals in a row go towards `side`.
double BurstOf(std::span<const double> residuals, Direction side) {
  double burst = 0;
  for (std::size_t i = 1; i < residuals.size(); ++i) {
    burst = std::max(burst, std::min(Towards(side, residuals[i - 1]), Towards(side, residuals[i])));
  }
  return burst;
}

double FarthestOf(std::span<const double> residuals) {
  const auto [least, most] = std::ranges::minmax(residuals);
  return std::max(-least, most);
}

}  // namespace

double SpreadTowards(std::span<const double> values, Direction side) {
  constexpr double kNormalTail = 1.645;  // The 95% quantile of the standard normal distribution.
  std::vector<double> sorted(values.begin(), values.end());
  for (double& value : sorted) value = Towards(side, value);
  std::ranges::sort(sorted);
  const double median = Quantile(sorted, 0.5);
  const double ahead = Quantile(sorted, 0.95) - median;
  const double behind = std::min(median - Quantile(sorted, 0.05), ahead);
  return std::max(ScaledMad(sorted), (ahead + behind) / (2 * kNormalTail));
}

RunWindow::RunWindow(const RunRing& ring, std::int64_t runs) {
  bool starts_level = false;
  for (std::int64_t run = std::max<std::int64_t>(0, runs - kWindowRuns); run < runs; ++run) {
    starts_level = starts_level || ring.starts_level[run % kWindowRuns];
    if (ring.set_aside[run % kWindowRuns]) continue;
    runs_[size_] = run;
    raw_[size_] = ring.values[run % kWindowRuns];
    starts_level_[size_++] = std::exchange(starts_level, false);
  }
  if (const auto [least, most] = std::ranges::minmax(Raw(0, size_)); least <= 0) {
    unit_ = least == 0 && most == 0 ? 1 : std::max(-least, most);
  }
  for (int i = 0; i < size_; ++i) scaled_[i] = Scale(raw_[i]);
}

int RunWindow::PositionOf(std::int64_t run) const {
  const auto runs = std::span(runs_).first(size_);
  return static_cast<int>(std::ranges::lower_bound(runs, run) - runs.begin());
}

std::span<const double> RunWindow::Scaled(int from, int to) const {
  return std::span(scaled_).first(to).subspan(from);
}

std::span<const double> RunWindow::Raw(int from, int to) const {
  return std::span(raw_).first(to).subspan(from);
}

double RunWindow::Scale(double raw) const {
  constexpr double kTiniest = 1e-300;  // For a value from outside the window.
  return unit_ == 0 ? std::log(std::max(raw, kTiniest)) : raw / unit_;
}

double RunWindow::Moved(double raw, double distance) const {
  constexpr double kFarthest = 100;  // Keeps the result finite.
  return unit_ == 0 ? raw * std::exp(std::min(distance, kFarthest)) : raw + distance * unit_;
}

std::vector<double> RunWindow::ResidualsBefore(int end, Direction side) const {
  std::vector<double> residuals;
  residuals.reserve(end);
  for (int from = 0, to = 1; to <= end; ++to) {
    if (to < end && !starts_level_[to]) continue;
    const double level = Median(Scaled(from, to));
    for (; from < to; ++from) residuals.push_back(Towards(side, scaled_[from] - level));
  }
  return residuals;
}

Noise RunWindow::NoiseBefore(int end) const {
  const std::vector<double> residuals = ResidualsBefore(end, Direction::kAbove);
  return {.spread = RobustSpread(residuals) * Widening(end),
          .burst = std::max(BurstOf(residuals, Direction::kAbove),
                            BurstOf(residuals, Direction::kBelow)),
          .farthest = FarthestOf(residuals)};
}

Noise RunWindow::NoiseTowards(Direction side, int end) const {
  std::vector<double> residuals = ResidualsBefore(end, side);
  RemoveBlips(residuals, kBlipDeviations * Widening(end) * ScaledMad(residuals),
              std::min(kMostBlips, end / kRunsForBlip));
  return {.spread = SpreadTowards(residuals, Direction::kAbove) * Widening(end),
          .burst = BurstOf(residuals, Direction::kAbove),
          .farthest = FarthestOf(residuals)};
}

double RunWindow::FarthestTowards(Direction side, int end) const {
  return std::ranges::max(ResidualsBefore(end, side));
}

double RunWindow::JitterBefore(int end) const {
  if (end < 2) return 0;
  std::array<double, kWindowRuns> steps{};
  for (int i = 1; i < end; ++i) steps[i - 1] = std::abs(scaled_[i] - scaled_[i - 1]);
  return SelectQuantile(std::span(steps).first(end - 1), kJitterQuantile);
}

}  // namespace benchwatch
