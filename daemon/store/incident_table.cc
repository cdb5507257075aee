#include "daemon/store/incident_table.h"

#include <fmt/core.h>

#include "daemon/store/change_table.h"
#include "daemon/store/series_table.h"

namespace benchwatch {
namespace {

std::string SelectIncidents(std::string_view rest) {
  return fmt::format(
      "SELECT id, kind, severity, host, branch, since, opened, resolved, detail FROM incidents {}",
      rest);
}

std::vector<Incident> ReadIncidents(Query&& row) {
  std::vector<Incident> incidents;
  while (row.Next()) {
    incidents.push_back({.id = row.Integer(0),
                         .kind = static_cast<IncidentKind>(row.Integer(1)),
                         .severity = static_cast<Severity>(row.Integer(2)),
                         .host = row.Text(3),
                         .branch = row.Text(4),
                         .detail = row.Text(8),
                         .since = row.Time(5),
                         .opened = row.Time(6),
                         .resolved = row.OptionalTime(7)});
  }
  return incidents;
}

}  // namespace

IncidentId IncidentTable::Open(const Incident& incident) {
  return database_.Insert(
      "INSERT INTO incidents (kind, severity, host, branch, since, opened, detail) "
      "VALUES (?, ?, ?, ?, ?, ?, ?)",
      static_cast<int>(incident.kind), static_cast<int>(incident.severity), incident.host,
      incident.branch, incident.since, incident.opened, incident.detail);
}

void IncidentTable::SaveFinding(IncidentId incident, const Finding& finding) {
  std::optional<ChangeId> change;
  if (finding.change) change = ChangeTable(database_).Record(finding.series.id, *finding.change);
  database_.Execute(
      "INSERT OR REPLACE INTO findings (incident, series, since, change, baseline, detail, "
      "last_good_commit, first_bad_commit) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
      incident, finding.series.id, finding.since, change, finding.baseline, finding.detail,
      finding.last_good_commit, finding.first_bad_commit);
}

void IncidentTable::SetDetail(IncidentId incident, const std::string& detail) {
  database_.Execute("UPDATE incidents SET detail = ? WHERE id = ?", detail, incident);
}

bool IncidentTable::Recover(IncidentId incident, SeriesId series, TimePoint now) {
  database_.Execute("UPDATE findings SET recovered = ? WHERE incident = ? AND series = ?", now,
                    incident, series);
  return Resolve(incident, now);
}

bool IncidentTable::Resolve(IncidentId incident, TimePoint now) {
  return database_.Execute(
             "UPDATE incidents SET resolved = ?1 WHERE id = ?2 AND NOT EXISTS "
             "(SELECT 1 FROM findings WHERE incident = ?2 AND recovered IS NULL)",
             now, incident) > 0;
}

std::optional<IncidentId> IncidentTable::Holding(SeriesId series, IncidentKind kind) const {
  return database_.Integer(
      "SELECT incident FROM findings JOIN incidents ON incidents.id = incident "
      "WHERE series = ? AND recovered IS NULL AND kind = ?",
      series, static_cast<int>(kind));
}

std::vector<Incident> IncidentTable::OpenOnHost(const std::string& host) const {
  return ReadIncidents(database_.Select(
      SelectIncidents("WHERE host = ? AND resolved IS NULL ORDER BY id DESC"), host));
}

Incident IncidentTable::Get(IncidentId id) const {
  Incident incident = ReadIncidents(database_.Select(SelectIncidents("WHERE id = ?"), id)).at(0);
  incident.findings = Findings(id);
  return incident;
}

std::vector<Incident> IncidentTable::List(const IncidentQuery& query) const {
  std::vector<Incident> incidents = ReadIncidents(database_.Select(
      SelectIncidents("WHERE (NOT ?1 OR resolved IS NULL) AND (?2 = '' OR host = ?2) "
                      "AND (?3 = 0 OR id < ?3) ORDER BY id DESC LIMIT ?4"),
      query.open_only, query.host, query.before, query.most));
  for (Incident& incident : incidents) incident.findings = Findings(incident.id);
  return incidents;
}

std::vector<Finding> IncidentTable::Findings(IncidentId incident) const {
  std::vector<Finding> findings;
  for (Query row = database_.Select(
           "SELECT series, since, change, baseline, detail, last_good_commit, first_bad_commit, "
           "recovered FROM findings WHERE incident = ? ORDER BY series",
           incident);
       row.Next();) {
    findings.push_back({.series = SeriesTable(database_).Get(row.Integer(0)),
                        .since = row.Time(1),
                        .baseline = row.Real(3),
                        .detail = row.Text(4),
                        .last_good_commit = row.Text(5),
                        .first_bad_commit = row.Text(6),
                        .recovered = row.OptionalTime(7)});
    if (!row.IsNull(2)) findings.back().change = ChangeTable(database_).Get(row.Integer(2));
  }
  return findings;
}

}  // namespace benchwatch
