#include "daemon/store/incident_table.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/analysis/grouping.h"
#include "core/model/diagnosis.h"
#include "daemon/store/action_table.h"
#include "daemon/store/facts.h"
#include "daemon/store/series_table.h"
#include "daemon/store/text_table.h"

namespace benchwatch {
namespace {

constexpr std::string_view kCaseColumns = "incident, series, host, device, facts";

// The findings of the open incidents of kind ?1.
std::string AmongOpen(std::string_view columns, std::string_view rest) {
  return fmt::format(
      "SELECT {}{} FROM incidents CROSS JOIN findings ON incident = incidents.id "
      "WHERE incidents.resolved IS NULL AND incidents.kind = ?1 AND {}",
      kCaseColumns, columns, rest);
}

}  // namespace

IncidentId IncidentTable::Open(IncidentKind kind, TimePoint now) {
  return database_.Insert("INSERT INTO incidents (kind, severity, opened) VALUES (?, ?, ?)",
                          static_cast<int>(kind), static_cast<int>(SeverityOf(kind)), now);
}

void IncidentTable::SaveFinding(const Case& entry) {
  const Finding& finding = entry.finding;
  const SeriesKey& key = finding.series.key;
  database_.Execute("INSERT OR REPLACE INTO findings VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                    entry.incident, key.host, key.device, finding.series.id,
                    TextTable(database_).Intern(JobKeyOf(key)), CauseKey(finding), finding.since(),
                    finding.closed, EncodeFinding(finding));
  database_.Execute("UPDATE incidents SET first_host = ? WHERE id = ? AND first_host IS NULL",
                    key.host, entry.incident);
}

void IncidentTable::SaveState(const Incident& incident) {
  database_.Execute("UPDATE incidents SET announced = ?, resolved = ? WHERE id = ?",
                    incident.announced, incident.resolved, incident.id);
}

bool IncidentTable::HasOpenFinding(IncidentId id) const {
  return database_
      .Integer(
          "SELECT 1 FROM findings INDEXED BY open_findings WHERE incident = ? AND closed IS NULL",
          id)
      .has_value();
}

std::vector<Case> IncidentTable::CasesOf(const Series& subject, IncidentKind kind) const {
  constexpr int kMost = 8;
  std::vector<Case> cases;
  ReadCases(
      database_.Select(
          fmt::format("SELECT {} FROM findings CROSS JOIN incidents ON incident = incidents.id "
                      "WHERE host = ? AND series = ? AND device = ? AND kind = ? "
                      "ORDER BY closed IS NULL DESC, closed DESC, incident DESC LIMIT ?",
                      kCaseColumns),
          subject.key.host, subject.id, subject.key.device, static_cast<int>(kind), kMost),
      cases);
  std::ranges::sort(cases, std::greater(), &Case::incident);
  return cases;
}

std::vector<Case> IncidentTable::Neighbours(IncidentKind kind, const Finding& finding) const {
  const int number = static_cast<int>(kind);
  const SeriesKey& key = finding.series.key;
  std::vector<Case> cases;
  ReadCases(database_.Select(AmongOpen("", "host = ?2"), number, key.host), cases);
  // With max(), SQLite takes the other columns from the row that has the maximum.
  ReadCases(
      database_.Select(AmongOpen(", max(since)",
                                 "job = (SELECT id FROM texts WHERE text = ?2) GROUP BY incident"),
                       number, JobKeyOf(key)),
      cases);
  if (const std::string cause = CauseKey(finding); !cause.empty()) {
    ReadCases(database_.Select(AmongOpen("",
                                         "findings.rowid = (SELECT rowid FROM findings WHERE "
                                         "incident = incidents.id AND cause = ?2)"),
                               number, cause),
              cases);
  }
  return cases;
}

std::vector<std::pair<IncidentKind, Case>> IncidentTable::OpenOnHost(const std::string& host,
                                                                     bool with_series) const {
  std::vector<std::pair<IncidentKind, Case>> cases;
  for (Query row = database_.Select(
           fmt::format(
               "SELECT {}, kind FROM findings CROSS JOIN incidents ON incident = incidents.id "
               "WHERE host = ? {} AND closed IS NULL",
               kCaseColumns, with_series ? "" : "AND series = 0"),
           host);
       row.Next();) {
    cases.emplace_back(static_cast<IncidentKind>(row.Integer(5)), ReadCase(row));
  }
  return cases;
}

std::vector<IncidentId> IncidentTable::OpenSince(TimePoint time) const {
  return database_.Integers(
      "SELECT id FROM incidents WHERE resolved IS NULL UNION ALL "
      "SELECT id FROM incidents WHERE resolved > ? ORDER BY 1",
      time);
}

bool IncidentTable::SpansHosts(IncidentId id) const {
  return database_.Integer(
             "SELECT (SELECT min(host) FROM findings WHERE incident = ?1) != "
             "(SELECT max(host) FROM findings WHERE incident = ?1)",
             id) == 1;
}

Incident IncidentTable::Head(IncidentId id) const {
  Query row = database_.Select(
      "SELECT kind, severity, opened, announced, resolved, first_host FROM incidents WHERE id = ?",
      id);
  if (!row.Next()) {
    throw InputError({fmt::format("there is no incident #{}", id),
                      "see which there are with `benchwatch incidents`"});
  }
  return {id,
          static_cast<IncidentKind>(row.Integer(0)),
          static_cast<Severity>(row.Integer(1)),
          row.Time(2),
          row.OptionalTime(3),
          row.OptionalTime(4),
          {},
          {},
          row.Text(5)};
}

Incident IncidentTable::Get(IncidentId id) const {
  Incident incident = Head(id);
  for (Query row = database_.Select(
           fmt::format("SELECT {} FROM findings WHERE incident = ? ORDER BY host, device, series",
                       kCaseColumns),
           id);
       row.Next();) {
    incident.findings.push_back(ReadCase(row).finding);
  }
  incident.actions = ActionTable(database_).On(id);
  return incident;
}

std::vector<Incident> IncidentTable::List(const IncidentQuery& query) const {
  if (query.id != 0) return {Get(query.id)};
  std::vector<Incident> incidents;
  for (const IncidentId id : database_.Integers(
           fmt::format("SELECT id FROM incidents WHERE {} AND (?2 = 0 OR id < ?2) AND (?1 = '' OR "
                       "EXISTS (SELECT 1 FROM findings WHERE incident = id AND host = ?1)) "
                       "ORDER BY id DESC LIMIT ?3",
                       query.open_only ? "resolved IS NULL" : "1"),
           query.host, query.before, query.most)) {
    incidents.push_back(Get(id));
  }
  return incidents;
}

Case IncidentTable::ReadCase(const Query& row) const {
  Case entry{row.Integer(0), DecodeFinding(row.Text(4))};
  entry.finding.series = row.Integer(1) != 0 ? SeriesTable(database_).Get(row.Integer(1))
                                             : SubjectOf(row.Text(2), row.Text(3));
  return entry;
}

void IncidentTable::ReadCases(Query&& row, std::vector<Case>& cases) const {
  while (row.Next()) cases.push_back(ReadCase(row));
}

}  // namespace benchwatch
