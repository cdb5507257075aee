#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/analysis/hardware/counter_tracker.h"
#include "daemon/store/tables/table_base.h"

namespace benchwatch::daemon {

// A card or a port that has been read.
struct StoredDevice {
  std::int64_t id = 0;
  std::string host;
  std::string name;
  bool is_port = false;
  std::string pci_address;
  std::string serial;
  DeviceState state;
};

// What has been read from each device: its latest state, and summaries of its earlier readings.
class DeviceTable : public TableBase {
 public:
  using TableBase::TableBase;

  // Adds the device at `now` if it is new, and returns when it was added.
  TimePoint FirstSeen(const std::string& host, const std::string& name, TimePoint now);
  // The time of the device's latest stored run, or the start of 1970.
  [[nodiscard]] TimePoint LastResult(const std::string& host, const std::string& name) const;

  // Sets the id of a new device.
  void Save(StoredDevice& device, TimePoint now);
  // Makes the next reading report the lasting conditions of the device anew. An empty `name` stands
  // for all of the host's devices.
  void ForgetConditions(const std::string& host, const std::string& name, TimePoint now);
  // The device `to` goes on from the readings of `from`.
  void CopyState(const std::string& host, const std::string& from, const std::string& to,
                 TimePoint now);
  // Also lists those that have left the host.
  [[nodiscard]] std::vector<StoredDevice> OnHost(const std::string& host) const;
  // Visits the devices of all hosts in service that were last read at `time` or later.
  void ForEachReadSince(TimePoint time, const std::function<void(StoredDevice)>& visit) const;

  void AddSummary(const StoredDevice& device, const TimedValues& summary);
  // The last `most` that begin no later than `until`, oldest first. The last may be unfinished.
  [[nodiscard]] std::vector<TimedValues> Summaries(const StoredDevice& device, int most,
                                                   TimePoint until) const;
  // As SampleTable::Trim.
  std::int64_t TrimReadings(int most, std::optional<Duration> age);
  // Deletes up to `most` devices that have no summaries left, and that their host's other devices
  // have been read without for `age`, or whose host is retired. A GPU that its host should have, or
  // a device of a host with an open fault, stays.
  std::int64_t TrimDeparted(int most, Duration age);
};

}  // namespace benchwatch::daemon
