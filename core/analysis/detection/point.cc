#include "core/analysis/detection/point.h"

#include "core/analysis/statistics.h"

namespace benchwatch {

Point PointOf(const Measurement& measurement, std::span<const double> samples, RunPlace place) {
  Point point{.place = place,
              .outcome = measurement.outcome,
              .samples = samples.empty() ? Quartiles() : QuartilesOf(samples),
              .sample_count = std::ssize(samples),
              .confirmation = measurement.confirmation,
              .excluded = measurement.excluded,
              .history = measurement.history.value_or(false),
              .decisions = measurement.decisions};
  if (const auto& trimmed = measurement.trimmed) {
    // The quartiles are converted to the series' unit by the factor that the median was.
    const double own = measurement.samples.front();
    const double factor = own == 0 ? 1 : samples.front() / own;
    point.samples.lower = trimmed->lower_quartile * factor;
    point.samples.upper = trimmed->upper_quartile * factor;
    point.sample_count = trimmed->count;
  }
  return point;
}

}  // namespace benchwatch
