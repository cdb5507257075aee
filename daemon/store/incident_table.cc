#include "daemon/store/incident_table.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/analysis/incidents/grouping.h"
#include "core/model/diagnosis.h"
#include "daemon/store/action_table.h"
#include "daemon/store/facts.h"
#include "daemon/store/series_table.h"
#include "daemon/store/text_table.h"

namespace benchwatch::daemon {
namespace {

constexpr std::string_view kCaseColumns =
    "incident, series, findings.host, findings.device, facts, kind";
constexpr std::string_view kJobIsSecondValue = "job = (SELECT id FROM texts WHERE text = ?2)";

// `index` is empty, or names the index of findings to use.
std::string SelectCases(std::string_view rest, std::string_view index = "") {
  return fmt::format(
      "SELECT {} FROM findings {}{} CROSS JOIN incidents ON incident = incidents.id WHERE {}",
      kCaseColumns, index.empty() ? "" : "INDEXED BY ", index, rest);
}

// The findings of the open incidents of kind ?1.
std::string AmongOpen(std::string_view columns, std::string_view rest) {
  return fmt::format(
      "SELECT {}{} FROM incidents CROSS JOIN findings ON incident = incidents.id "
      "WHERE incidents.resolved IS NULL AND incidents.kind = ?1 AND NOT withdrawn AND {}",
      kCaseColumns, columns, rest);
}

void Append(std::vector<IncidentFinding>& cases, std::vector<IncidentFinding> more) {
  std::ranges::move(more, std::back_inserter(cases));
}

}  // namespace

IncidentId IncidentTable::Open(IncidentKind kind, TimePoint now) {
  return database_.Insert("INSERT INTO incidents (kind, severity, opened) VALUES (?, ?, ?)",
                          static_cast<int>(kind), static_cast<int>(SeverityOf(kind)), now);
}

void IncidentTable::SaveFinding(const IncidentFinding& entry) {
  const Finding& finding = entry.finding;
  const SeriesKey& key = finding.series.key;
  const bool closed = finding.closed.has_value();
  database_.Execute(
      "INSERT OR REPLACE INTO findings VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
      entry.incident, key.host, key.device, finding.series.id,
      TextTable(database_).Intern(JobKeyOf(key)), CauseKey(finding), finding.since(),
      finding.closed, EncodeFinding(finding), closed ? std::optional(EndOf(finding)) : std::nullopt,
      closed && finding.closure == Closure::kWithdrawn, finding.held_back,
      finding.evidence_until.time);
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

std::vector<IncidentFinding> IncidentTable::FindingsOf(const Series& subject,
                                                       IncidentKind kind) const {
  constexpr int kMost = 8;
  return ReadCases(database_.Select(
      SelectCases("host = ? AND series = ? AND device = ? AND kind = ? AND NOT withdrawn "
                  "ORDER BY closed IS NULL DESC, since DESC, incident DESC LIMIT ?",
                  "findings_by_subject"),
      subject.key.host, subject.id, subject.key.device, static_cast<int>(kind), kMost));
}

std::vector<IncidentFinding> IncidentTable::Neighbours(IncidentKind kind,
                                                       const Finding& finding) const {
  if (finding.closed) return ClosedNeighbours(kind, finding);
  const int number = static_cast<int>(kind);
  const SeriesKey& key = finding.series.key;
  std::vector<IncidentFinding> cases =
      ReadCases(database_.Select(AmongOpen("", "host = ?2"), number, key.host));
  // With max(), SQLite takes the other columns from the row that has the maximum.
  Append(cases,
         ReadCases(database_.Select(
             AmongOpen(", max(since)", fmt::format("{} GROUP BY incident", kJobIsSecondValue)),
             number, JobKeyOf(key))));
  if (const std::string cause = CauseKey(finding); !cause.empty()) {
    Append(cases, ReadCases(database_.Select(
                      AmongOpen("",
                                "findings.rowid = (SELECT rowid FROM findings WHERE "
                                "incident = incidents.id AND cause = ?2 AND NOT withdrawn)"),
                      number, cause)));
  }
  return cases;
}

std::vector<IncidentFinding> IncidentTable::ClosedNeighbours(IncidentKind kind,
                                                             const Finding& finding) const {
  constexpr int kMost = 8;
  const auto select = [&](std::string_view condition, std::string_view index,
                          const std::string& value) {
    return ReadCases(database_.Select(
        SelectCases(fmt::format("kind = ?1 AND {} AND NOT withdrawn AND since <= ?3 AND "
                                "coalesce(ended, ?4) >= ?4 ORDER BY since DESC LIMIT ?5",
                                condition),
                    index),
        static_cast<int>(kind), value, EndOf(finding), finding.began, kMost));
  };
  std::vector<IncidentFinding> cases =
      select("host = ?2", "findings_by_subject", finding.series.key.host);
  Append(cases, select(fmt::format("{} AND closed IS NOT NULL", kJobIsSecondValue),
                       "closed_findings", JobKeyOf(finding.series.key)));
  return cases;
}

bool IncidentTable::Holds(IncidentId incident, const Series& subject) const {
  return database_
      .Integer(
          "SELECT 1 FROM findings WHERE incident = ? AND host = ? AND device = ? AND "
          "series = ? AND NOT withdrawn",
          incident, subject.key.host, subject.key.device, subject.id)
      .has_value();
}

std::vector<IncidentFinding> IncidentTable::CasesEndingFrom(const Series& series,
                                                            TimePoint time) const {
  return ReadCases(database_.Select(
      SelectCases(
          "host = ? AND series = ? AND (ended IS NULL OR ended >= ?) ORDER BY since, incident",
          "findings_by_subject"),
      series.key.host, series.id, time));
}

std::vector<IncidentFinding> IncidentTable::OpenOnHost(const std::string& host,
                                                       bool with_series) const {
  return ReadCases(
      database_.Select(SelectCases(with_series ? "host = ? AND closed IS NULL"
                                               : "host = ? AND series = 0 AND closed IS NULL",
                                   "findings_by_subject"),
                       host));
}

std::vector<IncidentFinding> IncidentTable::HeldBackOn(const std::string& host) const {
  return ReadCases(database_.Select(
      SelectCases("host = ? AND held_back AND closed IS NULL", "held_back_findings"), host));
}

std::vector<IncidentFinding> IncidentTable::WithEvidenceUpTo(TimePoint time,
                                                             const std::string& benchmark,
                                                             int most) const {
  return ReadCases(database_.Select(
      SelectCases("evidence_until >= max(?, 1) AND closed IS NULL AND "
                  "(SELECT benchmark FROM series WHERE series.id = findings.series) = ? LIMIT ?",
                  "open_evidence"),
      time, benchmark, most));
}

std::vector<IncidentId> IncidentTable::OpenSince(TimePoint time) const {
  return database_.Integers(
      "SELECT id FROM incidents WHERE resolved IS NULL UNION ALL "
      "SELECT id FROM incidents WHERE resolved > ? ORDER BY 1",
      time);
}

std::optional<std::string> IncidentTable::OnlyOpenHost(IncidentId id) const {
  Query first = database_.Select(
      "SELECT host FROM findings INDEXED BY open_findings WHERE incident = ? AND closed IS NULL",
      id);
  if (!first.Next()) return std::nullopt;
  const bool has_other = database_
                             .Integer(
                                 "SELECT 1 FROM findings INDEXED BY open_findings WHERE "
                                 "incident = ? AND closed IS NULL AND host != ?",
                                 id, first.Text(0))
                             .has_value();
  return has_other ? std::nullopt : std::optional(first.Text(0));
}

std::optional<Finding> IncidentTable::RecoveredElsewhere(IncidentId id,
                                                         const std::string& host) const {
  std::vector<IncidentFinding> cases = ReadCases(database_.Select(
      SelectCases(
          "incident = ? AND host != ? AND closed IS NOT NULL AND facts ->> 'closure' = ? LIMIT 1"),
      id, host, static_cast<int>(Closure::kRecovered)));
  return cases.empty() ? std::nullopt : std::optional(std::move(cases.front().finding));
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
  for (IncidentFinding& entry :
       ReadCases(database_.Select(SelectCases("incident = ? ORDER BY host, device, series"), id))) {
    incident.findings.push_back(std::move(entry.finding));
  }
  incident.actions = ActionTable(database_).On(id);
  return incident;
}

std::vector<Incident> IncidentTable::List(const IncidentQuery& query) const {
  if (query.id != 0) return {Get(query.id)};
  std::vector<Incident> incidents;
  for (const IncidentId id : database_.Integers(
           fmt::format("SELECT id FROM incidents WHERE {} AND (?2 = 0 OR id < ?2) AND (?1 = '' OR "
                       "EXISTS (SELECT 1 FROM findings WHERE incident = id AND host = ?1 AND {})) "
                       "ORDER BY id DESC LIMIT ?3",
                       query.open_only ? "resolved IS NULL" : "1",
                       query.open_only ? "closed IS NULL" : "1"),
           query.host, query.before, query.most)) {
    incidents.push_back(Get(id));
  }
  return incidents;
}

std::vector<IncidentFinding> IncidentTable::ReadCases(Query&& row) const {
  std::vector<IncidentFinding> cases;
  while (row.Next()) {
    cases.push_back(
        {row.Integer(0), static_cast<IncidentKind>(row.Integer(5)), DecodeFinding(row.Text(4))});
    cases.back().finding.series = row.Integer(1) != 0 ? SeriesTable(database_).Get(row.Integer(1))
                                                      : SubjectOf(row.Text(2), row.Text(3));
  }
  return cases;
}

}  // namespace benchwatch::daemon
