#pragma once

#include <map>
#include <span>
#include <utility>
#include <vector>

namespace benchwatch {

// How the logarithms of one series' run medians scatter around their levels.
class Scatter {
 public:
  // Adds runs of one level, oldest first. It may be empty.
  void AddLevel(std::span<const double> logarithms);
  // Adds runs whose levels have been subtracted already, leaving `freedom` degrees of freedom.
  void AddResiduals(std::vector<double> residuals, double freedom);

  [[nodiscard]] const std::vector<std::vector<double>>& groups() const { return groups_; }
  [[nodiscard]] double freedom() const { return freedom_; }
  // The variance of one run, but no less than that of kLeastSpread.
  [[nodiscard]] double variance() const;

 private:
  std::vector<std::vector<double>> groups_;
  double freedom_ = 0;
};

// The noise in a weighted sum of several series. Benchmarks and cards that run together are often
// slow together, so their variances cannot simply be added. Residuals that are equally far from the
// end of their groups are therefore summed before they are squared.
class SharedNoise {
 public:
  // `weight` is the series' weight in the sum, times the error of its term for a spread of 1.
  // `scatter` must have degrees of freedom.
  void Add(double weight, const Scatter& scatter);

  [[nodiscard]] double variance() const;
  // It is 0 if nothing was added.
  [[nodiscard]] double freedom() const;

 private:
  std::map<std::pair<std::size_t, std::size_t>, double> sums_;
  double least_variance_ = 0;
  double separate_variance_ = 0;
  double variance_per_freedom_ = 0;
};

}  // namespace benchwatch
