#include "core/analysis/run_window.h"

#include <algorithm>
#include <cmath>

#include "core/analysis/statistics.h"

namespace benchwatch {
namespace {

constexpr double kJitterQuantile = 0.35;
// A spread from n runs is widened by this over n, since few runs often understate it.
constexpr double kDoubt = 5;

}  // namespace

RunWindow::RunWindow(const RunRing& ring, std::int64_t runs)
    : first_run_(std::max<std::int64_t>(0, runs - kWindowRuns)),
      size_(static_cast<int>(runs - first_run_)) {
  for (int i = 0; i < size_; ++i) {
    raw_[i] = ring.values[RunAt(i) % kWindowRuns];
    starts_level_[i] = ring.starts_level[RunAt(i) % kWindowRuns];
  }
  if (const auto [least, most] = std::ranges::minmax(Raw(0, size_)); least <= 0) {
    unit_ = least == 0 && most == 0 ? 1 : std::max(-least, most);
  }
  for (int i = 0; i < size_; ++i) scaled_[i] = Scale(raw_[i]);
}

int RunWindow::PositionOf(std::int64_t run) const {
  return static_cast<int>(std::max<std::int64_t>(0, run - first_run_));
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

Noise RunWindow::NoiseBefore(int end) const {
  std::vector<double> residuals;
  residuals.reserve(end);
  for (int from = 0, to = 1; to <= end; ++to) {
    if (to < end && !starts_level_[to]) continue;
    const double level = Median(Scaled(from, to));
    for (; from < to; ++from) residuals.push_back(scaled_[from] - level);
  }
  Noise noise{.spread = RobustSpread(residuals) * (1 + kDoubt / end)};
  for (int i = 0; i < end; ++i) {
    noise.farthest = std::max(noise.farthest, std::abs(residuals[i]));
    if (i == 0 || residuals[i] * residuals[i - 1] <= 0) continue;
    noise.burst =
        std::max(noise.burst, std::min(std::abs(residuals[i]), std::abs(residuals[i - 1])));
  }
  return noise;
}

double RunWindow::JitterBefore(int end) const {
  if (end < 2) return 0;
  std::array<double, kWindowRuns> steps{};
  for (int i = 1; i < end; ++i) steps[i - 1] = std::abs(scaled_[i] - scaled_[i - 1]);
  return SelectQuantile(std::span(steps).first(end - 1), kJitterQuantile);
}

}  // namespace benchwatch
