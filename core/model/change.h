#pragma once

#include <cmath>
#include <compare>
#include <cstdint>
#include <optional>

#include "core/base/time.h"

namespace benchwatch {

// A run's place in its series: by time, and at equal times by order of arrival.
struct RunPlace {
  TimePoint time;
  std::int64_t sequence = 0;

  auto operator<=>(const RunPlace&) const = default;
};

// Nothing from zero.
inline std::optional<double> PercentChange(double before, double after) {
  const double percent = 100 * (after - before) / std::abs(before);
  return std::isfinite(percent) ? std::optional(percent) : std::nullopt;
}

// A lasting shift in the level of one series.
struct Change {
  // The first changed run, and the one whose arrival showed the change, counting ok runs from 0.
  std::int64_t index = 0;
  std::int64_t detected_at = 0;
  RunPlace last_before;
  RunPlace first_after;
  TimePoint detected_time;
  double before = 0;
  double after = 0;
  // A 95% confidence interval for `after`, were `before` exact.
  double after_low = 0;
  double after_high = 0;
  // From a t-test on run medians. Nominal, because the place was searched for.
  double p_value = 1;
  bool regression = false;

  bool operator==(const Change&) const = default;
};

}  // namespace benchwatch
