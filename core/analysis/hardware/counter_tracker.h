#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/analysis/hardware/derived_event.h"
#include "core/model/hardware/hardware.h"

namespace benchwatch {

// How long a lasting condition has been present or absent.
struct ConditionState {
  std::optional<TimePoint> reported;  // When its latest event was. Absent unless it holds.
  // The present streak of readings: of those that show it, or of those that do not.
  bool present = false;
  TimePoint first;
  TimePoint last;
  int readings = 0;

  bool operator==(const ConditionState&) const = default;
};

// All that is remembered of one card or port from one reading to the next.
struct DeviceState {
  TimedValues latest;
  std::string boot_id;
  NumberMap counts;  // The last known value of each count, which a reading may lack.
  NumberMap best;
  std::map<std::string, ConditionState> conditions;
  TimedValues summary;  // Of the present quarter of an hour, with sums in place of means.
  NumberMap summed;     // How many readings each of those sums holds.

  bool operator==(const DeviceState&) const = default;
};

// One reading of one device.
struct DeviceReading {
  TimePoint time;
  const std::string& boot_id;
  const DeviceCounters& counters;
  std::span<const NumberMap* const> siblings;  // The host's other cards of the same model.
};

// Returns what has happened since the reading in `state`, which must be earlier, and brings `state`
// up to date. A slowdown is reported once it has lasted for `straggler_after`.
std::vector<DerivedEvent> FollowReading(const DeviceReading& reading, Duration straggler_after,
                                        DeviceState& state);

}  // namespace benchwatch
