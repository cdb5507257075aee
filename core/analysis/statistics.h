#pragma once

#include <span>
#include <vector>

#include "core/model/views.h"

namespace benchwatch {

// All of these need at least one value.

// Interpolates between neighbours, as NumPy and R do by default.
double Quantile(std::span<const double> sorted, double fraction);

// The same without sorting first; it reorders `values`.
double SelectQuantile(std::span<double> values, double fraction);

double Mean(std::span<const double> values);
// With the divisor n - 1, so it needs two.
double StandardDeviation(std::span<const double> values);
double Median(std::span<const double> values);
Quartiles QuartilesOf(std::span<const double> values);

// The median absolute deviation, scaled to match the standard deviation of normal noise.
double ScaledMad(std::span<const double> values);

// The larger of ScaledMad and the 5-to-95% range on the same scale. A few outliers do not move it,
// but noise that often visits a second level does.
double RobustSpread(std::span<const double> values);

struct MeanComparison {
  double p_value = 1;  // Two-sided.
  double margin = 0;   // Half the width of the difference's 95% confidence interval.
};

// Student's t-test with pooled variance. Needs three values in all.
MeanComparison CompareMeans(std::span<const double> a, std::span<const double> b);

// Mood's median test as SciPy's median_test does it by default: ties count as below the grand
// median, with Yates' correction. NaN if no value lies above the grand median.
double MoodMedianPValue(std::span<const double> a, std::span<const double> b);

}  // namespace benchwatch
