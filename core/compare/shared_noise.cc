#include "core/compare/shared_noise.h"

#include <algorithm>
#include <cmath>

#include "core/analysis/statistics.h"
#include "core/base/collect.h"
#include "core/compare/significance.h"

namespace benchwatch {

void Scatter::AddLevel(std::span<const double> logarithms) {
  const double mean = logarithms.empty() ? 0 : Mean(logarithms);
  AddResiduals(Collect(logarithms, [mean](double value) { return value - mean; }),
               std::max(0.0, static_cast<double>(logarithms.size()) - 1));
}

void Scatter::AddResiduals(std::vector<double> residuals, double freedom) {
  groups_.push_back(std::move(residuals));
  freedom_ += freedom;
}

double Scatter::variance() const {
  double squares = 0;
  for (const std::vector<double>& group : groups_) {
    for (const double residual : group) squares += residual * residual;
  }
  return std::max(kLeastSpread * kLeastSpread, freedom_ > 0 ? squares / freedom_ : 0);
}

void SharedNoise::Add(double weight, const Scatter& scatter) {
  const double scale = weight / std::sqrt(scatter.freedom());
  for (std::size_t group = 0; group < scatter.groups().size(); ++group) {
    const std::vector<double>& residuals = scatter.groups()[group];
    for (std::size_t i = 0; i < residuals.size(); ++i)
      sums_[{group, residuals.size() - i}] += scale * residuals[i];
  }
  least_variance_ += weight * weight * kLeastSpread * kLeastSpread;
  separate_variance_ += weight * weight * scatter.variance();
  variance_per_freedom_ += scale * scale * scatter.variance();
}

double SharedNoise::variance() const {
  double squares = 0;
  for (const auto& [position, sum] : sums_) squares += sum * sum;
  return std::max(squares, least_variance_);
}

double SharedNoise::freedom() const {
  return sums_.empty() ? 0 : separate_variance_ / variance_per_freedom_;
}

}  // namespace benchwatch
