#include "core/compare/geometric_mean.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "core/analysis/distributions.h"
#include "core/analysis/statistics.h"
#include "core/base/units.h"
#include "core/compare/cards.h"
#include "core/compare/shared_noise.h"

namespace benchwatch {
namespace {

constexpr double kNormalThreshold = 1.96;

// The comparisons of one benchmark, for each candidate: one for each card.
using ByCandidate = std::map<std::size_t, std::vector<const Comparison*>>;

// The mean of the logarithms of one candidate's ratios, with a loss as a positive number.
class MeanLoss {
 public:
  void Add(const Comparison& comparison, const Benchmark& benchmark, double share) {
    const Match& match = benchmark.match;
    const Runs& runs = match.candidates[comparison.candidate];
    const std::vector<double> before = Logarithms(MediansOf(match.reference, benchmark.unit));
    const std::vector<double> after = Logarithms(MediansOf(runs, benchmark.unit));
    const double weight = benchmark.better == Better::kLower ? share : -share;
    value_ += weight * (Mean(after) - Mean(before));
    card_error_ += share * SpreadOfCards(match.reference, runs);

    Scatter scatter;
    scatter.AddLevel(before);
    scatter.AddLevel(after);
    if (scatter.freedom() < kFreedomForPower) {
      HistorySummary past = SummarizeHistory(MediansOf(match.history, benchmark.unit));
      scatter.AddResiduals(std::move(past.residuals), past.freedom);
    }
    if (scatter.freedom() == 0) return AddSingleRuns(*comparison.evidence, share);
    noise_.Add(weight * std::sqrt(1 / static_cast<double>(before.size()) +
                                  1 / static_cast<double>(after.size())),
               scatter);
  }

  [[nodiscard]] double value() const { return value_; }
  [[nodiscard]] bool is_weak() const { return is_weak_; }

  // Half the width of the 95% interval.
  [[nodiscard]] std::optional<double> margin() const {
    if (lacks_error_) return std::nullopt;
    const double threshold =
        noise_.freedom() > 0 ? StudentThreshold(0.025, noise_.freedom()) : kNormalThreshold;
    return threshold * std::sqrt(noise_.variance() + sample_variance_ + card_error_ * card_error_);
  }

 private:
  // With one run a side, only the samples say anything about the noise.
  void AddSingleRuns(const Evidence& evidence, double share) {
    is_weak_ = true;
    lacks_error_ = lacks_error_ || !evidence.after_high;
    const double error = std::log(evidence.after_high.value_or(evidence.after) / evidence.after);
    sample_variance_ += std::pow(share * std::max(kLeastSpread, error / kNormalThreshold), 2);
  }

  double value_ = 0;
  SharedNoise noise_;
  double sample_variance_ = 0;
  double card_error_ = 0;
  bool is_weak_ = false;
  bool lacks_error_ = false;
};

bool HasRatio(const Comparison& comparison, const Benchmark& benchmark) {
  const auto is_positive = [&benchmark](const Runs& runs) {
    return std::ranges::min(MediansOf(runs, benchmark.unit)) > 0;
  };
  return comparison.evidence && !comparison.broken && comparison.verdict != Conclusion::kWrong &&
         is_positive(benchmark.match.reference) &&
         is_positive(benchmark.match.candidates[comparison.candidate]);
}

SeriesKey WithoutPlace(const SeriesKey& key) { return {key.benchmark, key.params, key.metric}; }

std::map<SeriesKey, ByCandidate> CommonBenchmarks(const ComparisonReport& report) {
  std::map<SeriesKey, ByCandidate> common;
  std::set<SeriesKey> unusable;
  for (const Comparison& comparison : report.comparisons) {
    const Benchmark& benchmark = report.benchmarks[comparison.benchmark];
    const SeriesKey key = WithoutPlace(benchmark.match.key);
    if (!benchmark.match.is_everywhere()) continue;
    if (!HasRatio(comparison, benchmark)) unusable.insert(key);
    common[key][comparison.candidate].push_back(&comparison);
  }
  std::erase_if(common, [&](const auto& one) {
    return unusable.contains(one.first) || one.second.size() < report.input.candidates.size();
  });
  return common;
}

GeometricMean MeanOfCandidate(const std::map<SeriesKey, ByCandidate>& common, std::size_t candidate,
                              const ComparisonReport& report) {
  GeometricMean mean{.candidate = candidate, .benchmarks = std::ssize(common)};
  MeanLoss loss;
  bool higher_is_better = true;
  for (const auto& [key, candidates] : common) {
    const std::vector<const Comparison*>& cards = candidates.at(candidate);
    for (const Comparison* card : cards) {
      const Benchmark& benchmark = report.benchmarks[card->benchmark];
      loss.Add(*card, benchmark, 1 / static_cast<double>(common.size() * cards.size()));
      higher_is_better = higher_is_better && benchmark.better == Better::kHigher;
      mean.is_speed = mean.is_speed && (IsTimeUnit(benchmark.unit) || IsRateUnit(benchmark.unit));
    }
  }
  // A suite of rates that have all halved reads 50% slower, as each of its benchmarks does.
  const auto percent = [higher_is_better](double logarithm) {
    return 100 * (higher_is_better ? -std::expm1(-logarithm) : std::expm1(logarithm));
  };
  mean.percent_worse = percent(loss.value());
  mean.weak = loss.is_weak();
  if (const auto margin = loss.margin()) {
    mean.low = percent(loss.value() - *margin);
    mean.high = percent(loss.value() + *margin);
  }
  return mean;
}

}  // namespace

std::vector<GeometricMean> GeometricMeans(const ComparisonReport& report) {
  const std::map<SeriesKey, ByCandidate> common = CommonBenchmarks(report);
  if (common.empty()) return {};
  std::set<SeriesKey> all;
  for (const Benchmark& benchmark : report.benchmarks)
    all.insert(WithoutPlace(benchmark.match.key));
  std::vector<GeometricMean> means;
  for (std::size_t i = 0; i < report.input.candidates.size(); ++i) {
    means.push_back(MeanOfCandidate(common, i, report));
    means.back().left_out = std::ssize(all) - std::ssize(common);
  }
  return means;
}

}  // namespace benchwatch
