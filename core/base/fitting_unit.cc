#include "core/base/fitting_unit.h"

#include <fmt/core.h>

#include <array>
#include <cmath>
#include <utility>
#include <vector>

#include "core/base/collect.h"
#include "core/base/text.h"
#include "core/base/unit_spellings.h"

namespace benchwatch {
namespace {

constexpr double kLeastToFit = 100'000;

// The units of each dimension are in rising order.
const std::vector<std::pair<std::string, UnitMeaning>>& LargerUnits() {
  static const auto units =
      Collect(Split("us ms s kB MB GB TB PB kB/s MB/s GB/s TB/s kb/s Mb/s Gb/s Tb/s "
                    "kFLOP/s MFLOP/s GFLOP/s TFLOP/s PFLOP/s kHz MHz GHz",
                    " "),
              [](const std::string& name) { return std::pair(name, MeaningOfUnit(name)); });
  return units;
}

}  // namespace

FittingUnit UnitToFit(double typical, std::string_view unit) {
  FittingUnit fitting{std::string(unit)};
  const double figure = std::abs(typical);
  if (!(figure >= kLeastToFit)) return fitting;
  const UnitMeaning own = MeaningOfUnit(unit);
  for (const auto& [name, larger] : LargerUnits()) {
    const double size = larger.factor / own.factor;
    if (larger.dimension == own.dimension && size > 1 && size <= figure) fitting = {name, size};
  }
  if (fitting.size > 1) return fitting;
  constexpr std::array kWords{std::pair{"million", 1e6}, std::pair{"billion", 1e9},
                              std::pair{"trillion", 1e12}};
  for (const auto& [word, size] : kWords) {
    if (size <= figure) fitting = {std::string(Trim(fmt::format("{} {}", word, unit))), size};
  }
  return fitting;
}

}  // namespace benchwatch
