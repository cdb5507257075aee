#include "core/model/series.h"

#include "core/base/units.h"

namespace benchwatch {

std::string_view ToString(Better better) { return better == Better::kLower ? "lower" : "higher"; }

std::optional<Better> ParseBetter(std::string_view text) {
  for (const Better better : {Better::kLower, Better::kHigher}) {
    if (text == ToString(better)) return better;
  }
  return std::nullopt;
}

Better DefaultBetter(std::string_view unit) {
  return IsRateUnit(unit) ? Better::kHigher : Better::kLower;
}

}  // namespace benchwatch
