#include "daemon/store/tables/incident_table.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "core/analysis/incidents/grouping.h"
#include "core/model/diagnosis.h"
#include "daemon/store/encoding/messages.h"
#include "daemon/store/selection.h"
#include "daemon/store/tables/action_table.h"
#include "daemon/store/tables/bisection_table.h"
#include "daemon/store/tables/hardware/event_table.h"
#include "daemon/store/tables/series_table.h"
#include "daemon/store/tables/text_table.h"

namespace benchwatch::daemon {
namespace {

constexpr std::string_view kColumns = "incident, kind, series, host, device, message";

// CROSS JOIN fixes the order of the tables. `index` is the index of findings to use.
std::string SelectFindings(std::string_view condition, std::string_view index = "") {
  return fmt::format(
      "SELECT {} FROM findings {} CROSS JOIN incidents WHERE incident = incidents.id AND {}",
      kColumns, index.empty() ? "" : fmt::format("/*sqlite INDEXED BY {}*/", index), condition);
}

// Selects among the findings of the open incidents of kind ?1.
std::string SelectInOpenIncidents(std::string_view condition) {
  return fmt::format(
      "SELECT {} FROM incidents CROSS JOIN findings WHERE incident = incidents.id "
      "AND resolved IS NULL AND kind = ?1 AND NOT withdrawn AND {}",
      kColumns, condition);
}

// The same, but only the first match in each incident.
std::string SelectOnePerOpenIncident(std::string_view condition, std::string_view index) {
  return SelectInOpenIncidents(fmt::format(
      "(host, device, series) = (SELECT host, device, series FROM findings "
      "/*sqlite INDEXED BY {}*/ WHERE incident = incidents.id AND NOT withdrawn AND {} LIMIT 1)",
      index, condition));
}

bool HasSelectedFinding(const SqlDatabase& database, IncidentId id, bool open_only,
                        Selection& selection) {
  for (Query row = database.Scan("SELECT host, device, series FROM findings WHERE incident = ? "
                                 "AND (closed IS NULL OR NOT ?)",
                                 id, open_only);
       row.Next();) {
    if (selection.Has(row.Text("host"), row.Text("device"), row.Integer("series"))) return true;
  }
  return false;
}

void Append(std::vector<IncidentFinding>& entries, std::vector<IncidentFinding> more) {
  std::ranges::move(more, std::back_inserter(entries));
}

}  // namespace

template <typename... Values>
std::vector<IncidentFinding> IncidentTable::Find(std::string_view sql,
                                                 const Values&... values) const {
  return database_.Select(sql, values...).All([this](const Query& row) {
    IncidentFinding entry{row.Integer("incident"), row.As<IncidentKind>("kind"),
                          DecodeFinding(row.Bytes("message"))};
    const SeriesId series = row.Integer("series");
    entry.finding.series = series != 0 ? SeriesTable(database_).Get(series)
                                       : SubjectOf(row.Text("host"), row.Text("device"));
    return entry;
  });
}

IncidentId IncidentTable::Open(IncidentKind kind, TimePoint now) {
  return database_.Insert(
      "INSERT INTO incidents (kind, severity, opened) VALUES (?, ?, ?) RETURNING id", kind,
      SeverityOf(kind), now);
}

void IncidentTable::SaveFinding(const IncidentFinding& entry) {
  static const std::string sql =
      UpsertSql("findings", "incident, host, device, series",
                "job, cause, since, closed, ended, withdrawn, recovered, held_back, "
                "evidence_until, worst_loss, message");
  const Finding& finding = entry.finding;
  const SeriesKey& key = finding.series.key;
  const bool closed = finding.closed.has_value();
  database_.Execute(sql, entry.incident, key.host, key.device, finding.series.id,
                    TextTable(database_).Intern(JobKeyOf(key)), CauseKey(finding), finding.since(),
                    finding.closed, closed ? std::optional(EndOf(finding)) : std::nullopt,
                    closed && finding.closure == Closure::kWithdrawn,
                    closed && finding.closure == Closure::kRecovered, finding.held_back,
                    finding.evidence_until.time, WorstLoss(finding), Blob{Encode(finding)});
  database_.Execute("UPDATE incidents SET first_host = ? WHERE id = ? AND first_host IS NULL",
                    key.host, entry.incident);
}

void IncidentTable::SaveState(const Incident& incident) {
  database_.Execute("UPDATE incidents SET announced = ?, resolved = ? WHERE id = ?",
                    incident.announced, incident.resolved, incident.id);
}

void IncidentTable::SetOwnSeverity(IncidentId id, Severity severity) {
  database_.Execute("UPDATE incidents SET own_severity = ? WHERE id = ?", severity, id);
}

Severity IncidentTable::OwnSeverity(IncidentId id) const {
  constexpr std::string_view kSql =
      "SELECT coalesce(own_severity, severity) FROM incidents WHERE id = ?";
  return static_cast<Severity>(database_.Integer(kSql, id).value());
}

void IncidentTable::SetSeverity(IncidentId id, Severity severity) {
  database_.Execute(
      "UPDATE incidents SET own_severity = coalesce(own_severity, severity), severity = ? WHERE id "
      "= ?",
      severity, id);
}

void IncidentTable::SetAlertHost(IncidentId id, const std::string& host) {
  database_.Execute(
      "UPDATE incidents SET alert_host = ?, alert_labels = ? WHERE id = ? AND alert_host IS NULL",
      host, EncodeTextMap(SelectionQueries(database_).FactsOf(host).labels), id);
}

void IncidentTable::RenameDevice(IncidentId id, const std::string& from, const std::string& to) {
  database_.Execute("UPDATE findings SET device = ? WHERE incident = ? AND device = ?", to, id,
                    from);
}

bool IncidentTable::HasOpenFinding(IncidentId id) const {
  constexpr std::string_view kSql =
      "SELECT 1 FROM findings /*sqlite INDEXED BY open_findings*/ "
      "WHERE incident = ? AND closed IS NULL LIMIT 1";
  return database_.Select(kSql, id).Next();
}

std::vector<IncidentFinding> IncidentTable::FindingsOf(const Series& subject,
                                                       IncidentKind kind) const {
  constexpr int kMost = 8;
  return Find(
      SelectFindings("host = ? AND series = ? AND device = ? AND kind = ? AND NOT withdrawn "
                     "ORDER BY closed IS NULL DESC, since DESC, incident DESC LIMIT ?",
                     "findings_by_subject"),
      subject.key.host, subject.id, subject.key.device, kind, kMost);
}

std::vector<IncidentFinding> IncidentTable::Neighbours(IncidentKind kind,
                                                       const Finding& finding) const {
  if (finding.closed) return ClosedNeighbours(kind, finding);
  const SeriesKey& key = finding.series.key;
  std::vector<IncidentFinding> entries = Find(
      SelectInOpenIncidents("host = ?2 ORDER BY incidents.id, device, series"), kind, key.host);
  const std::string latest_of_job = SelectOnePerOpenIncident(
      "job = (SELECT id FROM texts WHERE text = ?2) ORDER BY since DESC", "findings_by_job");
  Append(entries, Find(latest_of_job, kind, JobKeyOf(key)));
  if (const std::string cause = CauseKey(finding); !cause.empty()) {
    Append(entries, Find(SelectOnePerOpenIncident(
                             "cause = ?2 /*postgres AND hashtext(cause) = hashtext(?2)*/",
                             "findings_by_cause"),
                         kind, cause));
  }
  return entries;
}

std::vector<IncidentFinding> IncidentTable::ClosedNeighbours(IncidentKind kind,
                                                             const Finding& finding) const {
  constexpr int kMost = 8;
  const auto select = [&](const std::string& condition, std::string_view index,
                          const std::string& value) {
    return Find(SelectFindings(condition + " AND kind = ?1 AND NOT withdrawn AND since <= ?3 AND "
                                           "coalesce(ended, ?4) >= ?4 ORDER BY since DESC LIMIT ?5",
                               index),
                kind, value, EndOf(finding), finding.began, kMost);
  };
  std::vector<IncidentFinding> entries =
      select("host = ?2", "findings_by_subject", finding.series.key.host);
  Append(entries, select("job = (SELECT id FROM texts WHERE text = ?2) AND closed IS NOT NULL",
                         "closed_findings", JobKeyOf(finding.series.key)));
  return entries;
}

bool IncidentTable::Holds(IncidentId incident, const Series& subject) const {
  constexpr std::string_view kSql =
      "SELECT 1 FROM findings "
      "WHERE incident = ? AND host = ? AND device = ? AND series = ? AND NOT withdrawn";
  return database_.Select(kSql, incident, subject.key.host, subject.key.device, subject.id).Next();
}

std::vector<IncidentFinding> IncidentTable::FindingsEndingFrom(const Series& series,
                                                               TimePoint time) const {
  return Find(
      SelectFindings(
          "host = ? AND series = ? AND (ended IS NULL OR ended >= ?) ORDER BY since, incident",
          "findings_by_subject"),
      series.key.host, series.id, time);
}

std::vector<IncidentFinding> IncidentTable::OpenOnHost(const std::string& host,
                                                       bool with_series) const {
  return Find(
      SelectFindings(with_series
                         ? "host = ? AND closed IS NULL ORDER BY series, incident, device"
                         : "host = ? AND series = 0 AND closed IS NULL ORDER BY incident, device",
                     "findings_by_subject"),
      host);
}

std::vector<IncidentFinding> IncidentTable::HeldBackOn(const std::string& host) const {
  return Find(SelectFindings("host = ? AND held_back AND closed IS NULL", "held_back_findings"),
              host);
}

std::vector<std::string> IncidentTable::HostsWithFaults() const {
  constexpr std::string_view kSql =
      "SELECT DISTINCT first_host FROM incidents WHERE resolved IS NULL AND kind IN (?, ?)";
  return database_.Select(kSql, IncidentKind::kHardwareFault, IncidentKind::kStraggler)
      .All([](const Query& row) { return row.Text("first_host"); });
}

std::optional<TimePoint> IncidentTable::LatestOpenEvidence() const {
  Query row = database_.Select(
      "SELECT max(evidence_until) AS latest FROM findings /*sqlite INDEXED BY open_evidence*/ "
      "WHERE closed IS NULL");
  return row.Next() ? row.OptionalTime("latest") : std::nullopt;
}

std::vector<IncidentFinding> IncidentTable::WithEvidenceUpTo(TimePoint time,
                                                             const std::string& benchmark,
                                                             int most) const {
  // A finding without evidence has 0 in that column.
  return Find(
      SelectFindings("evidence_until >= ? AND closed IS NULL AND "
                     "(SELECT benchmark FROM series WHERE series.id = findings.series) = ? LIMIT ?",
                     "open_evidence"),
      std::max(time, FromMicros(1)), benchmark, most);
}

std::vector<IncidentId> IncidentTable::OpenSince(TimePoint time) const {
  return database_.Integers(
      "SELECT id FROM incidents WHERE resolved IS NULL UNION ALL "
      "SELECT id FROM incidents WHERE resolved > ? ORDER BY 1",
      time);
}

std::optional<std::string> IncidentTable::OnlyOpenHost(IncidentId id) const {
  const std::string sql =
      "SELECT host FROM findings /*sqlite INDEXED BY open_findings*/ "
      "WHERE incident = ? AND closed IS NULL";
  Query first = database_.Select(sql + " LIMIT 1", id);
  if (!first.Next()) return std::nullopt;
  std::string host = first.Text("host");
  if (database_.Select(sql + " AND host != ? LIMIT 1", id, host).Next()) return std::nullopt;
  return host;
}

std::optional<Finding> IncidentTable::RecoveredElsewhere(IncidentId id,
                                                         const std::string& host) const {
  auto entries = Find(SelectFindings("incident = ? AND host != ? AND recovered LIMIT 1"), id, host);
  return entries.empty() ? std::nullopt : std::optional(std::move(entries.front().finding));
}

Finding IncidentTable::GetFinding(IncidentId id, const std::string& host, const std::string& device,
                                  SeriesId series) const {
  const std::string sql = SelectFindings("incident = ? AND host = ? AND device = ? AND series = ?");
  return std::move(Find(sql, id, host, device, series).at(0).finding);
}

Incident IncidentTable::Head(IncidentId id) const {
  Query row = database_.Select(
      "SELECT kind, severity, opened, announced, resolved, first_host FROM incidents WHERE id = ?",
      id);
  if (!row.Next()) {
    throw InputError({fmt::format("there is no incident #{}", id),
                      "see which there are with `benchwatch incidents`"});
  }
  return {.id = id,
          .kind = row.As<IncidentKind>("kind"),
          .severity = row.As<Severity>("severity"),
          .opened = row.Time("opened"),
          .announced = row.OptionalTime("announced"),
          .resolved = row.OptionalTime("resolved"),
          .first_host = row.Text("first_host")};
}

Incident IncidentTable::Get(IncidentId id) const {
  Incident incident = Head(id);
  for (IncidentFinding& entry :
       Find(SelectFindings("incident = ? ORDER BY host, device, series"), id)) {
    incident.findings.push_back(std::move(entry.finding));
  }
  incident.actions = ActionTable(database_).On(id);
  incident.bisections = BisectionTable(database_).StatesOf(id);
  incident.events = EventTable(database_).Around(incident);
  return incident;
}

std::vector<Incident> IncidentTable::List(const IncidentQuery& query) const {
  if (query.id != 0) return {Get(query.id)};
  Selection selection = SelectionQueries(database_).Select(query.selector);
  const bool selects_all = query.selector.empty();
  std::vector<Incident> incidents;
  for (const IncidentId id : database_.Integers(
           fmt::format("SELECT id FROM incidents WHERE {} AND (?2 = 0 OR id < ?2) AND (?1 = '' OR "
                       "EXISTS (SELECT 1 FROM findings WHERE incident = id AND host = ?1 AND {})) "
                       "ORDER BY id DESC LIMIT ?3",
                       query.open_only ? "resolved IS NULL" : "TRUE",
                       query.open_only ? "closed IS NULL" : "TRUE"),
           query.host, query.before, selects_all ? query.most : std::numeric_limits<int>::max())) {
    if (std::ssize(incidents) == query.most) break;
    if (selects_all || HasSelectedFinding(database_, id, query.open_only, selection))
      incidents.push_back(Get(id));
  }
  return incidents;
}

}  // namespace benchwatch::daemon
