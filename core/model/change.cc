#include "core/model/change.h"

#include <fmt/core.h>

#include "core/base/fitting_unit.h"
#include "core/base/units.h"

namespace benchwatch {

std::string DescribeShift(const Series& series, double before, double after) {
  const bool worse = (after > before) == (series.better == Better::kLower);
  const bool is_speed =
      series.better == Better::kLower
          ? IsTimeUnit(series.unit) || (series.unit.empty() && series.key.metric == "time")
          : IsRateUnit(series.unit);
  const char* speed_word = worse ? "slower" : "faster";
  const char* other_word = worse ? "worse" : "better";
  const auto percent = PercentChange(before, after);
  return (percent ? FormatPercent(*percent) + " " : "") + (is_speed ? speed_word : other_word);
}

std::string DescribeChange(const Series& series, const Shift& shift) {
  const auto percent = [&shift](double after) {
    const double value = PercentChange(shift.before, after).value_or(0);
    return (value < 0 ? "-" : "+") + FormatPercent(value);
  };
  const FittingUnit unit = UnitToFit(shift.before, series.unit);
  std::string text = fmt::format("{} -> {}", unit.Value(shift.before), unit.Quantity(shift.after));
  if (shift.before != 0) {
    text += fmt::format(": {}, 95% interval {} to {}", percent(shift.after),
                        percent(shift.after_low), percent(shift.after_high));
  }
  return std::isnan(shift.p_value) ? text
                                   : fmt::format("{}, nominal p = {:.1g}", text, shift.p_value);
}

}  // namespace benchwatch
