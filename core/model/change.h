#pragma once

#include <cmath>
#include <compare>
#include <cstdint>
#include <optional>
#include <string>

#include "core/base/time.h"
#include "core/model/commits/commit_facts.h"
#include "core/model/series.h"

namespace benchwatch {

// A run's place in its series: by time, and at equal times by order of arrival. The time is that of
// the measurement, unless the run had to be moved to an earlier one to put its commit in order.
struct RunPlace {
  TimePoint time;
  std::int64_t sequence = 0;

  auto operator<=>(const RunPlace&) const = default;
};

// Returns nothing if `before` is zero.
inline std::optional<double> PercentChange(double before, double after) {
  const double percent = 100 * (after - before) / std::abs(before);
  return std::isfinite(percent) ? std::optional(percent) : std::nullopt;
}

// By how much the larger of two levels exceeds the smaller, so that a time and the matching rate
// are judged alike. Infinite if they differ and are not of one sign.
inline double RatioPercent(double a, double b) {
  if (a == b) return 0;
  if (a == 0 || b == 0 || (a < 0) != (b < 0)) return HUGE_VAL;
  return 100 * (std::fmax(a / b, b / a) - 1);
}

// A move in the level of one series, as plain numbers.
struct Shift {
  // The first changed run, and the one whose arrival showed the change, counting ok runs from 0.
  std::int64_t index = 0;
  std::int64_t detected_at = 0;
  RunPlace last_before;
  RunPlace first_after;
  TimePoint detected_time;
  double before = 0;
  double after = 0;
  // A 95% confidence interval for `after`, taking `before` as exact.
  double after_low = 0;
  double after_high = 0;
  // Nominal: it does not allow for the search for the shift's position.
  double p_value = 1;
  bool regression = false;
  bool gradual = false;  // A drift, with no first run; `index` is where it showed.

  bool operator==(const Shift&) const = default;
};

// "4.6% slower", "12% better".
std::string DescribeShift(const Series& series, double before, double after);

// "1391 -> 1455 us: +4.6%, 95% interval +4.4% to +4.8%, nominal p = 2e-30"
std::string DescribeChange(const Series& series, const Shift& shift);

struct RunName {
  std::string id;
  std::string run;
  std::string commit;
  std::optional<CommitFacts> commit_facts;
  std::optional<TimePoint> measured;  // Set if that is not the time of its place.

  bool operator==(const RunName&) const = default;
};

// A shift, and the runs on either side of it.
struct Change : Shift {
  RunName last_run_before;
  RunName first_run_after;

  bool operator==(const Change&) const = default;
};

// A counter whose value differs from that in the run before.
struct CounterChange {
  RunPlace place;
  std::string name;
  double before = 0;
  double after = 0;

  bool operator==(const CounterChange&) const = default;
};

}  // namespace benchwatch
