#include "core/bisect/paired_runs.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <span>

#include "core/analysis/distributions.h"
#include "core/analysis/statistics.h"

namespace benchwatch {
namespace {

// A round scores 1 if the commit ran exactly like the bad one, and -1 if like the good one.
constexpr double kLargestScore = 1.5;
// No two rounds decide, however disturbed they are.
constexpr double kLeastScore = 2.5;
// The logarithm of the odds at which a commit's side counts as known, if the noise is normal.
constexpr double kLogOdds = 12;
constexpr int kFewestSideRounds = 3;
constexpr int kMostSideRounds = 40;

double TailOf(double excess, double error, double freedom) {
  if (error == 0) return excess > 0 ? 0 : 1;
  return StudentTail(excess / error, freedom);
}

}  // namespace

void PairedRuns::Add(double older_cost, double newer_cost) {
  older_.push_back(older_cost);
  differences_.push_back(newer_cost - older_cost);
}

double PairedRuns::OlderCost() const { return Median(older_); }

double PairedRuns::Step() const { return TrimmedMean().step; }

double PairedRuns::PValueOfStepOver(double least) const {
  const auto [step, error, freedom] = TrimmedMean();
  return TailOf(step - least, error, freedom);
}

double PairedRuns::PValueOfStepUnder(double most) const {
  const auto [step, error, freedom] = TrimmedMean();
  return TailOf(most - step, error, freedom);
}

double PairedRuns::UpperLimit() const {
  const auto [step, error, freedom] = TrimmedMean();
  return step + error * StudentThreshold(0.01, freedom);
}

double PairedRuns::Noise() const {
  return TrimmedMean().error * std::sqrt(size()) / std::numbers::sqrt2;
}

PairedRuns::Estimate PairedRuns::TrimmedMean() const {
  std::vector<double> sorted = differences_;
  std::ranges::sort(sorted);
  // Among few pairs, the rest would too often agree by chance.
  const std::size_t cut = sorted.size() < 8 ? 0 : sorted.size() / 5;
  const auto kept = std::span(sorted).subspan(cut, sorted.size() - 2 * cut);
  const double step = Mean(kept);
  const double lowest = kept.front();
  const double highest = kept.back();
  for (double& difference : sorted) difference = std::clamp(difference, lowest, highest);
  const auto count = static_cast<double>(kept.size());
  const double error = StandardDeviation(sorted) * std::sqrt((size() - 1) / (count * (count - 1)));
  return {step, error, count - 1};
}

SideTest::SideTest(double step, double noise) : step_(step) {
  // A score has the variance 6 (noise / step)^2, and the log odds are twice the score over that.
  needed_score_ = std::max(kLeastScore, kLogOdds * 3 * (noise / step) * (noise / step));
}

void SideTest::Add(double good_cost, double cost, double bad_cost) {
  score_ += std::clamp((2 * cost - good_cost - bad_cost) / step_, -kLargestScore, kLargestScore);
  ++rounds_;
}

std::optional<bool> SideTest::IsBad(int caution) const {
  const bool is_clear =
      rounds_ >= caution * kFewestSideRounds && std::abs(score_) >= caution * needed_score_;
  if (!is_clear && rounds_ < caution * kMostSideRounds) return std::nullopt;
  return score_ > 0;
}

}  // namespace benchwatch
