#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/analysis/hardware/assessment.h"
#include "daemon/store/tables/table_base.h"

namespace benchwatch::daemon {

// Hardware events. Every list is oldest first.
class EventTable : public TableBase {
 public:
  using TableBase::TableBase;

  [[nodiscard]] bool Has(const std::string& host, const std::string& id) const;
  // `run` is the sequence of the run that showed the event, if one did.
  void Add(const HardwareEvent& event, bool may_end_fault, std::optional<std::int64_t> run);
  void RenameDevice(const std::string& host, const std::string& from, const std::string& to);

  [[nodiscard]] std::vector<std::string> IdsOfRun(std::int64_t run) const;
  void Remove(const std::string& host, const std::string& id);
  void RemoveThoseOfExcludedRuns(SeriesId series);

  // The events of `device` that are part of the incident.
  [[nodiscard]] std::vector<EventGroup> InFinding(IncidentId id, const std::string& device) const;
  // The device's events from `first` to `last` that are part of any incident.
  [[nodiscard]] std::vector<EventGroup> FaultsBetween(const std::string& host,
                                                      const std::string& device, TimePoint first,
                                                      TimePoint last) const;
  // The events of the device, or of its whole machine, that may end a fault from before `time`.
  [[nodiscard]] std::vector<HardwareEvent> EndingAfter(const std::string& host,
                                                       const std::string& device,
                                                       TimePoint time) const;
  // The events that bear on the incident, with like ones folded into the latest of them.
  [[nodiscard]] std::vector<HardwareEvent> Around(const Incident& incident) const;

  // The last `most` that have arrived, are no later than `until` and are `wanted`: of `host`, or
  // else of all hosts. Checks that passed are left out, since they are listed as results.
  [[nodiscard]] std::vector<HardwareEvent> Latest(
      const std::optional<std::string>& host, int most, TimePoint until,
      const std::function<bool(const HardwareEvent&)>& wanted) const;

  // For each host, device, source and code, an event that has only those and the count since
  // `time`. Checks and the ends of conditions are left out.
  [[nodiscard]] std::vector<HardwareEvent> CountSince(TimePoint time) const;

  // As SampleTable::Trim. Of a host with an open fault it keeps what decides the fault's state: the
  // checks, and the first and the last of each other kind of event that is or may end a fault.
  std::int64_t Trim(int most, std::optional<Duration> age);

 private:
  template <typename... Values>
  [[nodiscard]] std::vector<EventGroup> Groups(std::string_view condition,
                                               const Values&... values) const;
};

}  // namespace benchwatch::daemon
