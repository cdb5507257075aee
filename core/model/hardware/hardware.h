#pragma once

// What agents see while they watch a machine, and what the daemon keeps of it.

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "core/base/time.h"
#include "core/model/hardware/device_counters.h"
#include "core/model/hardware/hardware_event.h"

namespace benchwatch {

// The counters of all of a host's cards and ports at one moment.
struct HostReading {
  TimePoint time;
  std::string boot_id;
  std::vector<DeviceCounters> devices;

  bool operator==(const HostReading&) const = default;
};

// Sending either an event or a reading again is harmless. Readings must be sent in order, and may
// have gaps.
struct HardwareBatch {
  static constexpr std::size_t kMostEvents = 256;
  static constexpr std::size_t kMostReadings = 16;

  std::vector<HardwareEvent> events;
  std::vector<HostReading> readings;

  [[nodiscard]] bool empty() const { return events.empty() && readings.empty(); }
  bool operator==(const HardwareBatch&) const = default;
};

// One reading of a device, or the summary of those from `time` on for a quarter of an hour.
struct TimedValues {
  TimePoint time;
  NumberMap values;

  bool operator==(const TimedValues&) const = default;
};

// What has been read from one card or port.
struct DeviceHistory {
  std::string host;
  std::string device;
  std::string pci_address;
  std::string serial;
  std::optional<TimedValues> latest;
  std::vector<TimedValues> summaries;  // Oldest first.

  bool operator==(const DeviceHistory&) const = default;
};

}  // namespace benchwatch
