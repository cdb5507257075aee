#include "daemon/store/tables/hardware/event_table.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>

#include "core/model/hardware/device_link.h"
#include "daemon/store/tables/counter_table.h"

namespace benchwatch::daemon {
namespace {

constexpr std::string_view kEventColumns =
    "id, host, device, source, code, qualifier, pci_address, text, boot_id, meaning, incident";

// The events of a card from this long before a slowdown are part of its evidence.
constexpr Duration kRecentEvents = std::chrono::days(1);
// A run or a fault may have its first log lines this long before or after its own time.
constexpr Duration kEventMargin = std::chrono::minutes(5);
constexpr std::size_t kMostAroundIncident = 20;
// A search for words gives up after this many events.
constexpr int kMostEventsSearched = 200'000;

HardwareEvent ReadEvent(const Query& row) {
  return {.id = row.Text("id"),
          .time = row.Time("time"),
          .source = row.Text("source"),
          .code = row.Text("code"),
          .qualifier = row.Text("qualifier"),
          .device = row.Text("device"),
          .pci_address = row.Text("pci_address"),
          .count = row.Integer("lines"),
          .text = row.Text("text"),
          .boot_id = row.Text("boot_id"),
          .host = row.Text("host"),
          .meaning = row.Text("meaning"),
          .incident = row.Integer("incident")};
}

std::string SelectEvents(std::string_view condition) {
  return fmt::format("SELECT {}, time, lines FROM events WHERE {}", kEventColumns, condition);
}

}  // namespace

template <typename... Values>
std::vector<EventGroup> EventTable::Groups(std::string_view condition,
                                           const Values&... values) const {
  const std::string sql = fmt::format(
      "SELECT {}, earliest, latest AS time, all_lines AS lines FROM ("
      "SELECT max(sequence) AS example, min(time) AS earliest, max(time) AS latest, "
      "CAST(sum(lines) AS BIGINT) AS all_lines FROM events WHERE {} "
      "GROUP BY device, source, code, qualifier, incident) AS alike "
      "CROSS JOIN events WHERE sequence = example ORDER BY earliest, example",
      kEventColumns, condition);
  return database_.Select(sql, values...).All([](const Query& row) {
    return EventGroup{row.Time("earliest"), ReadEvent(row)};
  });
}

bool EventTable::Has(const std::string& host, const std::string& id) const {
  return database_.Select("SELECT 1 FROM events WHERE host = ? AND id = ?", host, id).Next();
}

void EventTable::Add(const HardwareEvent& event, bool may_end_fault,
                     std::optional<std::int64_t> run) {
  static const std::string sql = fmt::format(
      "INSERT INTO events ({}, time, lines, may_end_fault, run, received) "
      "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
      kEventColumns);
  database_.Execute(sql, event.id, event.host, event.device, event.source, event.code,
                    event.qualifier, event.pci_address, event.text, event.boot_id, event.meaning,
                    event.incident == 0 ? std::nullopt : std::optional(event.incident), event.time,
                    event.count, may_end_fault, run, CounterTable(database_).Get("uptime"));
}

void EventTable::RenameDevice(const std::string& host, const std::string& from,
                              const std::string& to) {
  database_.Execute("UPDATE events SET device = ? WHERE host = ? AND device = ?", to, host, from);
}

std::vector<std::string> EventTable::IdsOfRun(std::int64_t run) const {
  return database_.Select("SELECT id FROM events WHERE run = ?", run).All([](const Query& row) {
    return row.Text("id");
  });
}

void EventTable::Remove(const std::string& host, const std::string& id) {
  database_.Execute("DELETE FROM events WHERE host = ? AND id = ?", host, id);
}

void EventTable::RemoveThoseOfExcludedRuns(SeriesId series) {
  database_.Execute(
      "DELETE FROM events WHERE run IN (SELECT sequence FROM runs WHERE series = ? AND excluded)",
      series);
}

std::vector<EventGroup> EventTable::InFinding(IncidentId id, const std::string& device) const {
  return Groups("incident = ? AND device = ?", id, device);
}

std::vector<EventGroup> EventTable::FaultsBetween(const std::string& host,
                                                  const std::string& device, TimePoint first,
                                                  TimePoint last) const {
  return Groups("host = ? AND device = ? AND time BETWEEN ? AND ? AND coalesce(incident, 0) != 0",
                host, device, first, last);
}

std::vector<HardwareEvent> EventTable::EndingAfter(const std::string& host,
                                                   const std::string& device,
                                                   TimePoint time) const {
  const std::string sql = SelectEvents(
      "host = ? AND device IN (?, '') AND time > ? AND may_end_fault ORDER BY time, sequence");
  return database_.Select(sql, host, device, time).All(ReadEvent);
}

std::vector<HardwareEvent> EventTable::Around(const Incident& incident) const {
  const bool is_fault = IsAboutEvents(incident.kind);
  if (incident.findings.empty() || !(is_fault || IsAboutSeries(incident.kind))) return {};
  const Finding& worst = *WorstFirst(incident).front();
  const std::vector<std::string> ends = DeviceLink::Parse(worst.series.key.device).ends;
  const TimePoint end = worst.closed ? std::max(*worst.closed, worst.ended.value_or(*worst.closed))
                                     : TimePoint::max();
  // What happened after a slowdown had been seen is no cause of it, but the checks still count.
  const TimePoint seen =
      std::clamp(worst.evidence_until.time, worst.since(), TimePoint::max() - kEventMargin) +
      kEventMargin;
  std::vector<EventGroup> groups = Groups(
      "host = ?1 AND device IN (?2, ?3, '') AND time BETWEEN ?4 AND ?5 AND "
      "coalesce(incident, 0) != ?6 AND "
      "CASE WHEN source = ?7 THEN time >= ?8 ELSE time <= ?9 END",
      worst.series.key.host, ends.empty() ? "" : ends.front(), ends.empty() ? "" : ends.back(),
      worst.since() - (is_fault ? kEventMargin : kRecentEvents), end, incident.id, kCheckSource,
      worst.since(), is_fault ? end : seen);
  const auto by_time = [](const EventGroup& group) { return group.latest.time; };
  std::ranges::stable_sort(groups, {}, by_time);
  if (groups.size() > kMostAroundIncident) {
    groups.erase(groups.begin(), groups.end() - kMostAroundIncident);
  }
  if (is_fault) {
    std::vector<EventGroup> own = Groups("incident = ?", incident.id);
    own.resize(std::min(own.size(), kMostAroundIncident));
    groups.insert(groups.begin(), own.begin(), own.end());
    std::ranges::stable_sort(groups, {}, by_time);
  }
  std::vector<HardwareEvent> events;
  std::ranges::transform(groups, std::back_inserter(events), &EventGroup::latest);
  return events;
}

std::vector<HardwareEvent> EventTable::Latest(
    const std::optional<std::string>& host, int most, TimePoint until,
    const std::function<bool(const HardwareEvent&)>& wanted) const {
  const std::string sql = SelectEvents(
      fmt::format("{} AND time <= ?2 AND qualifier NOT IN (?3, ?5) ORDER BY sequence DESC LIMIT ?4",
                  host ? "host = ?1" : "?1 IS NULL"));
  std::vector<HardwareEvent> events;
  for (Query row =
           database_.Scan(sql, host, until, kCheckPassed, kMostEventsSearched, kCheckPassedInPart);
       std::ssize(events) < most && row.Next();) {
    if (HardwareEvent event = ReadEvent(row); wanted(event)) events.push_back(std::move(event));
  }
  std::ranges::reverse(events);
  std::ranges::stable_sort(events, {}, &HardwareEvent::time);
  return events;
}

std::vector<HardwareEvent> EventTable::CountSince(TimePoint time) const {
  constexpr std::string_view kSql =
      "SELECT host, device, source, code, CAST(sum(lines) AS BIGINT) AS lines "
      "FROM events /*sqlite INDEXED BY events_by_time*/ "
      "WHERE time >= ? AND source != ? AND qualifier != ? GROUP BY host, device, source, code "
      "ORDER BY host, device, source, code";
  return database_.Select(kSql, time, kCheckSource, kOver).All([](const Query& row) {
    return HardwareEvent{.source = row.Text("source"),
                         .code = row.Text("code"),
                         .device = row.Text("device"),
                         .count = row.Integer("lines"),
                         .host = row.Text("host")};
  });
}

std::int64_t EventTable::Trim(int most, std::optional<Duration> age) {
  const std::int64_t latest = CounterTable(database_).UptimeBefore(age);
  return database_.CountChanged(R"sql(
      DELETE FROM events WHERE sequence IN (
        SELECT sequence FROM (
          SELECT sequence, received FROM events AS one
          WHERE host NOT IN (
              SELECT first_host FROM incidents WHERE resolved IS NULL AND kind IN (?1, ?2))
            OR (incident IS NULL AND NOT may_end_fault)
            OR (source != ?5 AND EXISTS (
              SELECT 1 FROM events WHERE host = one.host AND device = one.device AND time < one.time
                AND source = one.source AND code = one.code AND qualifier = one.qualifier
                AND coalesce(incident, 0) = coalesce(one.incident, 0)) AND EXISTS (
              SELECT 1 FROM events WHERE host = one.host AND device = one.device AND time > one.time
                AND source = one.source AND code = one.code AND qualifier = one.qualifier
                AND coalesce(incident, 0) = coalesce(one.incident, 0)))
          ORDER BY sequence LIMIT ?3) AS oldest
        WHERE received <= ?4))sql",
                                IncidentKind::kHardwareFault, IncidentKind::kStraggler, most,
                                latest, kCheckSource);
}

}  // namespace benchwatch::daemon
