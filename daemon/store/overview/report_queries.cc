#include "daemon/store/overview/report_queries.h"

#include <algorithm>

#include "core/analysis/hardware/fault_table.h"
#include "daemon/store/encoding/messages.h"
#include "daemon/store/tables/text_table.h"

namespace benchwatch::daemon {

std::vector<IncidentTimes> ReportQueries::Incidents(TimePoint since, TimePoint until,
                                                    Selection& selection) const {
  std::vector<IncidentTimes> incidents;
  for (Query row = database_.Scan(R"sql(
           SELECT id, kind, severity, opened, host, device, series, since, closed, recovered,
                  withdrawn, held_back
           FROM incidents CROSS JOIN findings
           WHERE incident = id AND opened < ?2 AND (resolved IS NULL OR resolved >= ?1) ORDER BY id)sql",
                                  since, until);
       row.Next();) {
    if (!selection.Has(row.Text("host"), row.Text("device"), row.Integer("series"))) continue;
    const std::optional<TimePoint> closed = row.OptionalTime("closed");
    if (incidents.empty() || incidents.back().id != row.Integer("id")) {
      incidents.push_back({row.Integer("id"), row.As<IncidentKind>("kind"),
                           row.As<Severity>("severity"), row.Time("since"), row.Time("opened"),
                           closed});
    }
    IncidentTimes& incident = incidents.back();
    incident.began = std::min(incident.began, row.Time("since"));
    incident.closed = closed && incident.closed ? std::max(closed, incident.closed) : std::nullopt;
    incident.recovered = incident.recovered || row.Bool("recovered");
    incident.withdrawn = incident.withdrawn && row.Bool("withdrawn");
    incident.held_back = incident.held_back && row.Bool("held_back");
  }
  std::erase_if(incidents, [since](const IncidentTimes& incident) {
    return incident.closed && *incident.closed < since;
  });
  return incidents;
}

std::vector<NetChange> ReportQueries::Changes(TimePoint since, TimePoint until) const {
  std::vector<NetChange> changes;
  for (Query row = database_.Scan(R"sql(
           SELECT id, host, device, better = 'higher' AS higher, time, message
           FROM changes CROSS JOIN series
           WHERE changes.series = id AND time >= ? AND time < ? AND NOT withdrawn AND NOT retired
             AND branch = '' ORDER BY changes.series, time, sequence)sql",
                                  since, until);
       row.Next();) {
    const Change change = DecodeChange(row.Bytes("message"));
    if (changes.empty() || changes.back().series != row.Integer("id")) {
      changes.push_back({.series = row.Integer("id"),
                         .host = row.Text("host"),
                         .device = row.Text("device"),
                         .better = row.Bool("higher") ? Better::kHigher : Better::kLower,
                         .before = change.before,
                         .first = row.Time("time")});
    }
    changes.back().after = change.after;
    changes.back().gradual = change.gradual;
  }
  return changes;
}

std::vector<HardwareEvent> ReportQueries::EventCounts(TimePoint since, TimePoint until) const {
  constexpr std::string_view kSql = R"sql(
      SELECT host, device, source, code, CAST(sum(lines) AS BIGINT) AS lines, max(time) AS latest,
             max(meaning) AS meaning, max(incident) AS incident
      FROM events /*sqlite INDEXED BY events_by_time*/
      WHERE time >= ? AND time < ? AND source NOT IN (?, ?) AND qualifier != ?
      GROUP BY host, device, source, code ORDER BY host, device, source, code)sql";
  return database_.Select(kSql, since, until, kCheckSource, kSystemSource, kOver)
      .All([](const Query& row) {
        return HardwareEvent{.time = row.Time("latest"),
                             .source = row.Text("source"),
                             .code = row.Text("code"),
                             .device = row.Text("device"),
                             .count = row.Integer("lines"),
                             .host = row.Text("host"),
                             .meaning = row.Text("meaning"),
                             .incident = row.Integer("incident")};
      });
}

std::optional<TimePoint> ReportQueries::LastMeasured(SeriesId series, TimePoint until) const {
  const auto time = database_.Integer(
      "SELECT time FROM runs WHERE series = ? AND time < ? AND outcome IN (?, ?) AND NOT excluded "
      "ORDER BY time DESC LIMIT 1",
      series, until, Outcome::kOk, Outcome::kWrong);
  return time ? std::optional(FromMicros(*time)) : std::nullopt;
}

TextMap ReportQueries::AgentVersions() const {
  TextMap versions;
  for (Query row = database_.Select("SELECT name, version FROM hosts WHERE NOT retired");
       row.Next();) {
    versions.emplace(row.Text("name"), row.Text("version"));
  }
  return versions;
}

std::vector<DevicePlace> ReportQueries::ExpectedGpus() const {
  return database_.Select("SELECT host, id FROM gpus ORDER BY host, id").All([](const Query& row) {
    return DevicePlace{row.Text("host"), row.Text("id")};
  });
}

std::vector<KnownDevice> ReportQueries::KnownDevices() const {
  constexpr std::string_view kSql = R"sql(
      SELECT host, id AS device, '' AS serial, number FROM gpus
      UNION ALL SELECT host, name, serial, NULL FROM devices
      UNION ALL SELECT DISTINCT host, device, '', CAST(NULL AS INTEGER) FROM series
      UNION ALL SELECT DISTINCT host, device, '', CAST(NULL AS INTEGER) FROM events)sql";
  return database_.Select(kSql).All([](const Query& row) {
    return KnownDevice{{row.Text("host"), row.Text("device")},
                       row.Text("serial"),
                       row.IsNull("number") ? std::nullopt : std::optional(row.As<int>("number"))};
  });
}

std::vector<ReportQueries::FindingKey> ReportQueries::FindingsOn(const std::string& host) const {
  constexpr std::string_view kSql =
      "SELECT incident, device, series FROM findings /*sqlite INDEXED BY findings_by_subject*/ "
      "WHERE host = ? AND NOT withdrawn ORDER BY incident, series, device";
  return database_.Select(kSql, host).All([](const Query& row) {
    return FindingKey{row.Integer("incident"), row.Text("device"), row.Integer("series")};
  });
}

std::vector<std::pair<TimePoint, TextMap>> ReportQueries::Environments(SeriesId series) const {
  constexpr std::string_view kSql = R"sql(
      SELECT earliest, text FROM (
        SELECT environment, min(time) AS earliest FROM runs JOIN contexts USING (context)
        WHERE series = ? AND NOT excluded GROUP BY environment) AS seen
      JOIN texts ON id = environment ORDER BY earliest)sql";
  return database_.Select(kSql, series).All([](const Query& row) {
    return std::pair(row.Time("earliest"), DecodeTextMap(row.Bytes("text")));
  });
}

}  // namespace benchwatch::daemon
