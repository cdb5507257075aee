#include "core/analysis/detection/start_search.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/analysis/statistics.h"

namespace benchwatch {
namespace {

constexpr double kWidthInJitters = 1.15;
// The penalty in nats for starting a new level.
constexpr float kCostOfStart = 4.95F;
// The share of runs that may be anywhere, and how far that usually is.
constexpr double kOutlierShare = 0.05;
constexpr double kOutlierScale = 0.25;
constexpr int kRunsAroundOutlier = 5;

// Student's t with three degrees of freedom.
double Kernel(double distance, double width) {
  const double base = 1 + distance * distance / (3 * width * width);
  return 2 / (std::numbers::pi * std::numbers::sqrt3 * width * base * base);
}

double Cauchy(double distance, double scale) {
  return scale / (std::numbers::pi * (scale * scale + distance * distance));
}

}  // namespace

void StartSearch::Add(const RunWindow& window, double least_width) {
  Score(window, window.size() - 1, least_width);
}

void StartSearch::Skip(std::int64_t run) {
  Settle(run - kWindowRuns + 1);
  ScoreOf(run) = -HUGE_VALF;
}

void StartSearch::Restart(const RunWindow& window, int first, double least_width) {
  scores_.fill(-HUGE_VALF);
  oldest_ = window.RunAt(first);
  ScoreOf(oldest_) = 0;
  for (int last = first + 1; last < window.size(); ++last) Score(window, last, least_width);
}

void StartSearch::Score(const RunWindow& window, int last, double least_width) {
  if (last == 0) return;
  const int first = window.PositionOf(oldest_);
  Settle(window.RunAt(first));

  // Only differences between scores matter, so the best whole level is kept at zero.
  const float best = ScoreOf(window.RunAt(FindBestBefore(window, last)));
  ScoreOf(window.RunAt(last)) = best - kCostOfStart;

  const double width = std::max(least_width, kWidthInJitters * window.JitterBefore(last));
  const double recent = Median(window.Scaled(std::max(0, last - kRunsAroundOutlier), last));
  const double outlier = Cauchy(window[last] - recent, std::max(kOutlierScale, 3 * width));
  double sum = 0;
  for (int start = last; start >= first; --start) {
    const int runs = last - start;
    if (runs > 0) sum += Kernel(window[last] - window[start], width);
    const double share = std::max(kOutlierShare, 1.0 / (1 + runs));
    const double density = share * outlier + (1 - share) * sum / std::max(runs, 1);
    ScoreOf(window.RunAt(start)) += std::log(static_cast<float>(density)) - best;
  }
}

void StartSearch::Settle(std::int64_t run) {
  for (; oldest_ < run; ++oldest_) ScoreOf(run) = std::max(ScoreOf(run), ScoreOf(oldest_));
}

int StartSearch::FindBestBefore(const RunWindow& window, int end) const {
  int best = window.PositionOf(oldest_);
  for (int start = best + 1; start <= end - kShortestLevel; ++start) {
    if (ScoreOf(window.RunAt(start)) > ScoreOf(window.RunAt(best))) best = start;
  }
  return best;
}

StartSearch::Best StartSearch::FindBest(const RunWindow& window) const {
  const int best = FindBestBefore(window, window.size());
  const int rival = FindBestBefore(window, best);
  return {best, ScoreOf(window.RunAt(best)) - ScoreOf(window.RunAt(rival))};
}

}  // namespace benchwatch
