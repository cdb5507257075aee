#include "core/analysis/detection/point.h"

#include <algorithm>

#include "core/analysis/statistics.h"
#include "core/base/lookup.h"

namespace benchwatch {
namespace {

// The free memory varies from run to run, so this share of a wrong run's is enough to clear it.
constexpr double kEnoughOfMemory = 0.9;

int CoverageOf(const Measurement& run) {
  const auto reading = [&run](const std::string& name) {
    return std::max(0.0, FindValue(run.telemetry, name).value_or(0));
  };
  const double units = reading("units");
  const double memory = std::min(reading("card_coverage_percent") / 100, 1.0) *
                        (run.outcome == Outcome::kWrong ? kEnoughOfMemory : 1);
  const double share = units > 0 ? std::min(1.0, reading("units_reached") / units) : memory;
  return static_cast<int>(kFullCoverage * share);
}

}  // namespace

Point PointOf(const Measurement& measurement, std::span<const double> samples, RunPlace place) {
  Point point{.place = place,
              .outcome = measurement.outcome,
              .samples = samples.empty() ? Quartiles() : QuartilesOf(samples),
              .sample_count = std::ssize(samples),
              .confirmation = measurement.confirmation,
              .excluded = measurement.excluded,
              .history = measurement.history.value_or(false),
              .decisions = measurement.decisions,
              .coverage = CoverageOf(measurement),
              .has_partner = measurement.partner.has_value()};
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
