#pragma once

#include <string>
#include <string_view>

#include "core/base/units.h"

namespace benchwatch {

// A unit in which some figures are easy to read. The figures are given in their own unit.
struct FittingUnit {
  std::string name;
  double size = 1;  // In the figures' own unit.

  [[nodiscard]] std::string Value(double value) const { return FormatValue(value / size); }
  [[nodiscard]] std::string Quantity(double value) const {
    return FormatQuantity(value / size, name);
  }
};

// The unit for figures of about the size of `typical`. Below 100,000 that is `unit` itself.
FittingUnit UnitToFit(double typical, std::string_view unit);

// "1.391 s" for 1391000000 ns, and "52.30 million items/s" for 52300000 items/s.
inline std::string FormatFitted(double value, std::string_view unit) {
  return UnitToFit(value, unit).Quantity(value);
}

}  // namespace benchwatch
