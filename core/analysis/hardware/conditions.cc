#include "core/analysis/hardware/conditions.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "core/analysis/hardware/derived_event.h"
#include "core/analysis/hardware/fault_table.h"
#include "core/base/text.h"
#include "core/model/hardware/throttling.h"

namespace benchwatch {
namespace {

using Patience = Symptom::Patience;
using Symptoms = std::vector<Symptom>;

constexpr double kBusyPercent = 50;
constexpr double kFullLoadPercent = 90;
// A card with MIG instances gives no utilisation. It counts as loaded from this share of its power
// limit on, which no idle card draws.
constexpr double kLoadedShareOfLimit = 0.4;
// A card counts as held back if it was for this share of the time between two readings.
constexpr double kHeldBackShare = 0.25;
// Two figures of power agree if the smaller is at least this share of the larger.
constexpr double kSamePower = 0.9;
// A card is well below its siblings under this share of their clock. At the power limit the clock
// depends on the work, by up to a third on a healthy H100, so the second share applies.
constexpr double kWellBelow = 0.8;
constexpr double kWellBelowAtLimit = 0.6;

// The values of the reading `recovery_action`.
constexpr double kWantsReset = 1;
constexpr double kWantsReboot = 2;
constexpr double kWantsDrainAndReset = 4;

Throttling ThrottlingIn(const NumberMap& values) {
  return ThrottlingOf(FindValue(values, "throttle_reasons").value_or(0));
}

bool IsLoaded(const NumberMap& values, double least_percent) {
  if (const auto percent = FindValue(values, "utilisation_percent"))
    return *percent >= least_percent;
  const double limit = FindValue(values, "power_limit_w").value_or(0);
  return limit > 0 && FindValue(values, "power_w") >= kLoadedShareOfLimit * limit;
}

void AddFlag(const NumberMap& values, std::string_view code,
             std::initializer_list<const char*> names, Symptoms& symptoms) {
  std::optional<Symptom> symptom;
  for (const char* name : names) {
    const auto flag = FindValue(values, name);
    if (!flag || (symptom && symptom->present)) continue;
    symptom = {code, Patience::kNone, *flag != 0, fmt::format("{} is {}", name, *flag)};
  }
  if (symptom) symptoms.push_back(*symptom);
}

void AddFlags(const NumberMap& values, Symptoms& symptoms) {
  AddFlag(values, "remap-pending", {"remap_pending", "retirement_pending"}, symptoms);
  AddFlag(values, "remap-failed", {"remap_failed", "retirement_failed"}, symptoms);
  AddFlag(values, "link-fault", {"link_fault"}, symptoms);
  if (const auto on_bus = FindValue(values, "on_bus")) {
    symptoms.push_back({"off-bus", Patience::kNone, *on_bus == 0, ""});
  }
  if (const auto action = FindValue(values, "recovery_action")) {
    const bool wants_reset = *action == kWantsReset || *action == kWantsDrainAndReset;
    symptoms.push_back({"reset-wanted", Patience::kNone, wants_reset, ""});
    symptoms.push_back({"reboot-wanted", Patience::kNone, *action == kWantsReboot, ""});
  }
}

void AddLinks(const ReadingContext& reading, Symptoms& symptoms) {
  const NumberMap& values = reading.values;
  const auto compare = [&](std::string_view code, const char* name, std::optional<double> now) {
    const auto best = FindValue(reading.best, name);
    if (!now || !best) return;
    symptoms.push_back(
        {code, Patience::kLink, *now < *best, fmt::format("{} is {}, was {}", name, *now, *best)});
  };
  // Some cards narrow the link while they are idle, so only load can show that it is too narrow.
  const auto width = FindValue(values, "pcie_width");
  if (IsLoaded(values, kBusyPercent) || width >= FindValue(reading.best, "pcie_width")) {
    compare("pcie-narrow", "pcie_width", width);
  }
  if (FindValue(values, "on_bus") == 1)
    compare("links-down", "links_up", FindValue(values, "links_up"));
  if (FindValue(values, "port_disabled") == 1) {
    symptoms.push_back({"port-down", Patience::kLink, false, "an admin has turned it off"});
  } else {
    compare("port-down", "port_active", FindValue(values, "port_active"));
  }
  compare("port-slow", "port_rate_gbps", FindValue(values, "port_rate_gbps"));
}

// Throttle reasons come and go within a second, so the time that they took counts too.
bool WasHeldBack(const ReadingContext& reading, const char* name) {
  const auto now = FindValue(reading.values, name);
  const auto before = FindValue(reading.previous, name);
  return now && before &&
         *now - *before >= kHeldBackShare * std::chrono::duration<double>(reading.elapsed).count();
}

std::string DescribeLoad(const NumberMap& values) {
  std::vector<std::string> parts;
  for (const auto& [name, unit] : {std::pair("clock_mhz", "MHz"), std::pair("temperature_c", "°C"),
                                   std::pair("power_w", "W")}) {
    if (const auto value = FindValue(values, name)) {
      parts.push_back(fmt::format("{:.0f} {}", *value, unit));
    }
  }
  return Join(parts, ", ");
}

// Whether the card is at a power limit that is no lower than the sibling's.
bool IsAtOrdinaryLimit(const NumberMap& own, const NumberMap& sibling) {
  const auto limit = FindValue(own, "power_limit_w");
  if (limit && *limit < kSamePower * FindValue(sibling, "power_limit_w").value_or(0)) return false;
  return ThrottlingIn(own).power_cap || (limit && FindValue(own, "power_w") >= kSamePower * *limit);
}

// Lighter work explains a higher clock. A sibling has lighter work if it draws less power, or if
// the same power limit does not hold it back.
bool HasLighterWork(const NumberMap& sibling, const NumberMap& own) {
  return sibling.at("power_w") < kSamePower * own.at("power_w") ||
         (IsAtOrdinaryLimit(own, sibling) && !ThrottlingIn(sibling).power_cap);
}

void AddSiblings(const ReadingContext& reading, Symptoms& symptoms) {
  const auto is_loaded = [](const NumberMap& values) {
    return IsLoaded(values, kFullLoadPercent) && FindValue(values, "clock_mhz") > 0 &&
           FindValue(values, "power_w") > 0;
  };
  const NumberMap& own = reading.values;
  if (!is_loaded(own)) return;
  std::vector<const NumberMap*> loaded;
  for (const NumberMap* sibling : reading.siblings) {
    if (is_loaded(*sibling) && !HasLighterWork(*sibling, own)) loaded.push_back(sibling);
  }
  if (loaded.empty()) return;
  std::ranges::sort(loaded, {}, [](const NumberMap* values) { return values->at("clock_mhz"); });
  const NumberMap& middle = *loaded[(loaded.size() - 1) / 2];
  const double share = IsAtOrdinaryLimit(own, middle) ? kWellBelowAtLimit : kWellBelow;
  symptoms.push_back({kBelowSiblingsCode, Patience::kSlowdown,
                      own.at("clock_mhz") < share * middle.at("clock_mhz"),
                      fmt::format("{}, against {} on {}", DescribeLoad(own), DescribeLoad(middle),
                                  Count(std::ssize(loaded), "other GPU"))});
}

void AddSlowdowns(const ReadingContext& reading, Symptoms& symptoms) {
  const NumberMap& values = reading.values;
  if (!IsLoaded(values, kBusyPercent)) return;
  const Throttling throttling = ThrottlingIn(values);
  const bool heat = throttling.thermal || WasHeldBack(reading, "throttle_thermal_s");
  const bool brake = throttling.power_brake || WasHeldBack(reading, "throttle_brake_s") ||
                     (throttling.hardware_slowdown && !heat);
  if (values.contains("throttle_reasons") || values.contains("throttle_thermal_s")) {
    symptoms.push_back({"heat", Patience::kSlowdown, heat, DescribeLoad(values)});
    symptoms.push_back({"power-brake", Patience::kSlowdown, brake, DescribeLoad(values)});
  }
  if (!heat && !brake) AddSiblings(reading, symptoms);
}

}  // namespace

std::vector<Symptom> FindSymptoms(const ReadingContext& reading) {
  Symptoms symptoms;
  AddFlags(reading.values, symptoms);
  AddLinks(reading, symptoms);
  AddSlowdowns(reading, symptoms);
  return symptoms;
}

}  // namespace benchwatch
