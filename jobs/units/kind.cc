#include "jobs/units/kind.h"

#include <fmt/core.h>

namespace benchwatch::jobs::units {
namespace {

// Raise this whenever the work or its timing changes: results then start a new series.
constexpr const char* kMethod = "1";

std::string DescribeReach(const Measurement& result, double /*median*/) {
  const NumberMap& figures = result.telemetry;
  return fmt::format("{} of {} units, the slowest {:.2f}% behind", figures.at("units_reached"),
                     figures.at("units"), figures.at("slowest_unit_percent"));
}

}  // namespace

JobKind Kind() {
  return {.name = "units",
          .summary = "Look for a compute unit or a core that is wrong or slow",
          .examples = {"--device 0", "--device cpu --level standard"},
          .keys = {{"level", "LEVEL", "quick, standard or long (quick)"}},
          .read = ReadSpec<UnitsSpec>,
          .check_for_fleet = AlwaysFitsFleet};
}

UnitsSpec::UnitsSpec(const Settings& settings) : level(ReadLevel(settings)) {}

int UnitsSpec::runs() const {
  if (level == Level::kQuick) return 8;
  return level == Level::kStandard ? 200 : 2000;
}

std::vector<Step> UnitsSpec::Steps(const Site& site) const {
  Step step{.note = DescribeReach};
  // These are in the order of Work.
  for (const char* work : {"integer", "f32", "f64", "matrix", "shared-memory"}) {
    step.results.push_back(
        {.key = {.benchmark = "units",
                 .params = {{"method", kMethod}, {"level", ToString(level)}, {"work", work}},
                 .device = site.device.id},
         .unit = site.device.is_gpu() ? "cycles" : "ns",
         .better = Better::kLower});
  }
  return {step};
}

}  // namespace benchwatch::jobs::units
