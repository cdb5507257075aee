#include "daemon/store/tables/hardware/device_table.h"

#include <algorithm>

#include "benchwatch/internal/device_state.pb.h"
#include "core/analysis/hardware/reading_summary.h"
#include "core/convert/mapping.h"
#include "core/model/host.h"
#include "core/model/incident.h"
#include "daemon/store/encoding/readings.h"
#include "daemon/store/tables/counter_table.h"

namespace benchwatch {

BENCHWATCH_MAPPING(ConditionState, internal::DeviceState::Condition) {
  FIELD(reported);
  FIELD(present);
  FIELD(first);
  FIELD(last);
  FIELD(readings);
}

BENCHWATCH_MAPPING(DeviceState, internal::DeviceState) {
  FIELD(latest);
  FIELD(boot_id);
  FIELD(counts);
  FIELD(best);
  FIELD(conditions);
  FIELD(summary);
  FIELD(summed);
}

namespace daemon {
namespace {

std::string SelectDevices(std::string_view condition) {
  return "SELECT id, host, name, is_port, pci_address, serial, state FROM devices WHERE " +
         std::string(condition) + " ORDER BY host, is_port, pci_address, name";
}

// A state that cannot be read is learned again from the next readings.
StoredDevice ReadDevice(const Query& row) {
  StoredDevice device{row.Integer("id"),   row.Text("host"),        row.Text("name"),
                      row.Bool("is_port"), row.Text("pci_address"), row.Text("serial")};
  const std::string_view bytes = row.Bytes("state");
  if (internal::DeviceState message;
      message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) {
    FromMessage(message, device.state);
  }
  return device;
}

}  // namespace

TimePoint DeviceTable::FirstSeen(const std::string& host, const std::string& name, TimePoint now) {
  const auto known =
      database_.Integer("SELECT first_seen FROM devices WHERE host = ? AND name = ?", host, name);
  if (known) return FromMicros(*known);
  database_.Execute("INSERT INTO devices (host, name, first_seen) VALUES (?, ?, ?)", host, name,
                    now);
  return now;
}

TimePoint DeviceTable::LastResult(const std::string& host, const std::string& name) const {
  constexpr std::string_view kSql =
      "SELECT max(time) FROM series JOIN standings ON id = standings.series "
      "WHERE host = ? AND device = ?";
  return FromMicros(database_.Integer(kSql, host, name).value_or(0));
}

void DeviceTable::Save(StoredDevice& device, TimePoint now) {
  if (device.id == 0) {
    FirstSeen(device.host, device.name, now);
    constexpr std::string_view kSql = "SELECT id FROM devices WHERE host = ? AND name = ?";
    device.id = database_.Integer(kSql, device.host, device.name).value();
  }
  internal::DeviceState message;
  ToMessage(device.state, message);
  database_.Execute(
      "UPDATE devices SET is_port = ?, pci_address = ?, serial = ?, last_read = ?, state = ? "
      "WHERE id = ?",
      device.is_port, device.pci_address, device.serial, device.state.latest.time,
      Blob{message.SerializeAsString()}, device.id);
}

void DeviceTable::ForgetConditions(const std::string& host, const std::string& name,
                                   TimePoint now) {
  for (StoredDevice& device : OnHost(host)) {
    if (!name.empty() && device.name != name) continue;
    device.state.conditions.clear();
    Save(device, now);
  }
}

void DeviceTable::CopyState(const std::string& host, const std::string& from, const std::string& to,
                            TimePoint now) {
  for (StoredDevice& device : OnHost(host)) {
    if (device.name != from) continue;
    device.id = 0;
    device.name = to;
    Save(device, now);
  }
}

std::vector<StoredDevice> DeviceTable::OnHost(const std::string& host) const {
  return database_.Select(SelectDevices("host = ? AND last_read IS NOT NULL"), host)
      .All(ReadDevice);
}

void DeviceTable::ForEachReadSince(TimePoint time,
                                   const std::function<void(StoredDevice)>& visit) const {
  const std::string sql =
      SelectDevices("last_read >= ? AND host NOT IN (SELECT name FROM hosts WHERE retired)");
  for (Query row = database_.Scan(sql, time); row.Next();) visit(ReadDevice(row));
}

void DeviceTable::AddSummary(const StoredDevice& device, const TimedValues& summary) {
  database_.Execute("INSERT INTO readings (device, period, received, figures) VALUES (?, ?, ?, ?)",
                    device.id, summary.time.time_since_epoch() / kSummaryPeriod,
                    CounterTable(database_).Get("uptime"),
                    Blob{EncodeFigures(PackSummary(summary.values))});
}

std::vector<TimedValues> DeviceTable::Summaries(const StoredDevice& device, int most,
                                                TimePoint until) const {
  const TimedValues present = PresentSummary(device.state);
  const bool lists_present = most > 0 && !present.values.empty() && present.time <= until;
  constexpr std::string_view kSql =
      "SELECT period, figures FROM readings WHERE device = ? AND period <= ? "
      "ORDER BY period DESC LIMIT ?";
  std::vector<TimedValues> summaries =
      database_
          .Select(kSql, device.id, until.time_since_epoch() / kSummaryPeriod,
                  lists_present ? most - 1 : most)
          .All([](const Query& row) {
            return TimedValues{TimePoint(row.Integer("period") * kSummaryPeriod),
                               UnpackSummary(DecodeFigures(row.Bytes("figures")))};
          });
  std::ranges::reverse(summaries);
  if (lists_present) summaries.push_back(present);
  return summaries;
}

std::int64_t DeviceTable::TrimReadings(int most, std::optional<Duration> age) {
  const std::int64_t latest = CounterTable(database_).UptimeBefore(age);
  return database_.CountChanged(R"sql(
      DELETE FROM readings WHERE sequence <= (
        SELECT max(sequence) FROM (SELECT sequence, received FROM readings ORDER BY sequence LIMIT ?)
        AS oldest WHERE received <= ?))sql",
                                most, latest);
}

std::int64_t DeviceTable::TrimDeparted(int most, Duration age) {
  return database_.CountChanged(R"sql(
      DELETE FROM devices WHERE id IN (
        SELECT one.id FROM (
          SELECT id, host, name, last_read, first_seen,
                 max(last_read) OVER (PARTITION BY host) AS latest FROM devices) AS one
        WHERE (coalesce(last_read, first_seen) < latest - ? AND (last_read IS NOT NULL OR name != ?)
               OR one.host IN (SELECT name FROM hosts WHERE retired))
          AND NOT EXISTS (SELECT 1 FROM readings WHERE device = one.id)
          AND NOT EXISTS (SELECT 1 FROM gpus WHERE gpus.host = one.host AND gpus.id = one.name)
          AND one.host NOT IN (
            SELECT first_host FROM incidents WHERE resolved IS NULL AND kind IN (?, ?))
        LIMIT ?))sql",
                                age.count(), kCpuDevice, IncidentKind::kHardwareFault,
                                IncidentKind::kStraggler, most);
}

}  // namespace daemon
}  // namespace benchwatch
