#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/model/incident.h"
#include "daemon/store/selection.h"

namespace benchwatch::daemon {

// An incident, by its selected findings alone.
struct IncidentTimes {
  IncidentId id = 0;
  IncidentKind kind = IncidentKind::kRegression;
  Severity severity = Severity::kWarning;
  TimePoint began;
  TimePoint opened;
  std::optional<TimePoint> closed;  // When the last of those findings was closed.
  bool recovered = false;           // At least one of them did.
  bool withdrawn = true;            // All of them were.
  bool held_back = true;            // Only old results have shown any of them.
};

// The levels of a series before the first and after the last of its changes in some period.
struct NetChange {
  SeriesId series = 0;
  std::string host;
  std::string device;
  Better better = Better::kLower;
  double before = 0;
  double after = 0;
  TimePoint first;
  bool gradual = false;
};

struct DevicePlace {
  std::string host;
  std::string device;

  auto operator<=>(const DevicePlace&) const = default;
};

// A card that a host is expected to have, or a device that has been read there.
struct KnownDevice {
  DevicePlace place;
  std::string serial;
  std::optional<int> number;
};

// The queries of the reports. Each period is from `since` up to `until`, which is not included.
class ReportQueries : public TableBase {
 public:
  using TableBase::TableBase;

  // The incidents with a selected finding that was open in the period, oldest first.
  [[nodiscard]] std::vector<IncidentTimes> Incidents(TimePoint since, TimePoint until,
                                                     Selection& selection) const;
  // Of the main branch's series in service.
  [[nodiscard]] std::vector<NetChange> Changes(TimePoint since, TimePoint until) const;
  // For each host, device and code, an event with its count in the period and its latest time.
  // Checks, boots and the ends of conditions are left out.
  [[nodiscard]] std::vector<HardwareEvent> EventCounts(TimePoint since, TimePoint until) const;
  // The time of the series' latest run before `until` that was measured and counts.
  [[nodiscard]] std::optional<TimePoint> LastMeasured(SeriesId series, TimePoint until) const;

  // The hosts in service that have an agent, each with the agent's version.
  [[nodiscard]] TextMap AgentVersions() const;
  [[nodiscard]] std::vector<DevicePlace> ExpectedGpus() const;

  // Every device that the store knows of, also a retired one. A device may be listed several times.
  [[nodiscard]] std::vector<KnownDevice> KnownDevices() const;
  // The incidents that have a finding on `host`, oldest first, with the device and series of each.
  struct FindingKey {
    IncidentId incident = 0;
    std::string device;
    SeriesId series = 0;
  };
  [[nodiscard]] std::vector<FindingKey> FindingsOn(const std::string& host) const;
  // Each environment that the series' runs have recorded, with the time of the first such run,
  // oldest first.
  [[nodiscard]] std::vector<std::pair<TimePoint, TextMap>> Environments(SeriesId series) const;
};

}  // namespace benchwatch::daemon
