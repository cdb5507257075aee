#include "core/analysis/statistics.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/analysis/distributions.h"

namespace benchwatch {
namespace {

std::vector<double> Sorted(std::span<const double> values) {
  std::vector<double> sorted(values.begin(), values.end());
  std::ranges::sort(sorted);
  return sorted;
}

double SquaredDeviations(std::span<const double> values) {
  const double mean = Mean(values);
  double sum = 0;
  for (const double value : values) sum += (value - mean) * (value - mean);
  return sum;
}

}  // namespace

double Quantile(std::span<const double> sorted, double fraction) {
  const double position = fraction * static_cast<double>(sorted.size() - 1);
  const auto below = static_cast<std::size_t>(position);
  const std::size_t above = std::min(below + 1, sorted.size() - 1);
  return std::lerp(sorted[below], sorted[above], position - static_cast<double>(below));
}

double SelectQuantile(std::span<double> values, double fraction) {
  const double position = fraction * static_cast<double>(values.size() - 1);
  const auto below = values.begin() + static_cast<std::ptrdiff_t>(position);
  std::nth_element(values.begin(), below, values.end());
  const double beyond = position - std::floor(position);
  if (beyond == 0) return *below;
  return std::lerp(*below, *std::min_element(below + 1, values.end()), beyond);
}

double Mean(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

double StandardDeviation(std::span<const double> values) {
  return std::sqrt(SquaredDeviations(values) / static_cast<double>(values.size() - 1));
}

double Median(std::span<const double> values) {
  std::vector<double> copy(values.begin(), values.end());
  return SelectQuantile(copy, 0.5);
}

Quartiles QuartilesOf(std::span<const double> values) {
  const std::vector<double> sorted = Sorted(values);
  return {Quantile(sorted, 0.25), Quantile(sorted, 0.5), Quantile(sorted, 0.75)};
}

double ScaledMad(std::span<const double> values) {
  const double median = Median(values);
  std::vector<double> deviations(values.size());
  std::ranges::transform(values, deviations.begin(),
                         [median](double value) { return std::abs(value - median); });
  return 1.4826 * Median(deviations);
}

double RobustSpread(std::span<const double> values) {
  const std::vector<double> sorted = Sorted(values);
  return std::max(ScaledMad(sorted), (Quantile(sorted, 0.95) - Quantile(sorted, 0.05)) / 3.29);
}

MeanComparison CompareMeans(std::span<const double> a, std::span<const double> b) {
  const auto freedom = static_cast<double>(a.size() + b.size() - 2);
  const double variance = (SquaredDeviations(a) + SquaredDeviations(b)) / freedom;
  const double error = std::sqrt(variance / static_cast<double>(a.size()) +
                                 variance / static_cast<double>(b.size()));
  const double difference = std::abs(Mean(b) - Mean(a));
  if (difference == 0 && error == 0) return {};
  return {.p_value = 2 * StudentTail(difference / error, freedom),
          .margin = error * StudentThreshold(0.025, freedom)};
}

double MoodMedianPValue(std::span<const double> a, std::span<const double> b) {
  std::vector<double> all(a.begin(), a.end());
  all.insert(all.end(), b.begin(), b.end());
  const auto count_above = [median = Median(all)](std::span<const double> values) {
    return static_cast<double>(
        std::ranges::count_if(values, [median](double value) { return value > median; }));
  };
  const double above = count_above(all);
  if (above == 0) return std::nan("");
  const auto total = static_cast<double>(all.size());
  const auto in_a = static_cast<double>(a.size());
  // In a table of two by two, every cell is equally far from its expected count.
  const double excess = std::max(0.0, std::abs(count_above(a) - in_a * above / total) - 0.5);
  const double chi_squared =
      excess * excess * total * total * total / (in_a * (total - in_a) * above * (total - above));
  return std::erfc(std::sqrt(chi_squared / 2));
}

}  // namespace benchwatch
