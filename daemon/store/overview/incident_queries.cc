#include "daemon/store/overview/incident_queries.h"

#include <algorithm>
#include <set>

#include "daemon/store/tables/action_table.h"
#include "daemon/store/tables/bisection_table.h"
#include "daemon/store/tables/hardware/event_table.h"
#include "daemon/store/tables/incident_table.h"

namespace benchwatch::daemon {
namespace {

// The columns that identify a finding and put it in order.
struct FindingRow {
  std::string host;
  std::string device;
  SeriesId series = 0;
  TimePoint since;
  int state = 0;  // 2 while it is open, 0 if it is withdrawn, and otherwise 1.
  double loss = 0;
  bool needed = false;
};

// Marks the worst findings, one on each host, and the earliest of the CurrentFindings. If the
// current findings are all on one host, the title counts them, so all of them are needed.
void MarkNeeded(std::vector<FindingRow>& findings) {
  std::vector<FindingRow*> worst_first;
  worst_first.reserve(findings.size());
  for (FindingRow& finding : findings) worst_first.push_back(&finding);
  std::ranges::stable_sort(worst_first, std::greater(), [](const FindingRow* finding) {
    return std::pair(finding->state, finding->loss);
  });
  std::set<std::string> hosts;
  for (std::size_t rank = 0; FindingRow * finding : worst_first) {
    finding->needed = hosts.insert(finding->host).second || rank < AbridgedIncident::kWorstFindings;
    ++rank;
  }
  const FindingRow& worst = *worst_first.front();
  std::vector<FindingRow*> current = std::move(worst_first);
  std::erase_if(current, [&worst](const FindingRow* other) { return other->state != worst.state; });
  std::ranges::min(current, {}, &FindingRow::since)->needed = true;
  if (std::ranges::count(current, worst.host, &FindingRow::host) == std::ssize(current)) {
    for (FindingRow* finding : current) finding->needed = true;
  }
}

}  // namespace

std::vector<OpenIncident> IncidentQueries::Open(const std::optional<std::string>& host) const {
  constexpr std::string_view kSql =
      "SELECT id, kind, severity FROM incidents WHERE resolved IS NULL AND (?1 IS NULL OR "
      "EXISTS (SELECT 1 FROM findings WHERE incident = id AND host = ?1 AND closed IS NULL)) "
      "ORDER BY severity DESC, id DESC";
  return database_.Select(kSql, host).All([](const Query& row) {
    return OpenIncident{row.Integer("id"), row.As<IncidentKind>("kind"),
                        row.As<Severity>("severity")};
  });
}

std::vector<IncidentId> IncidentQueries::Latest(int most) const {
  return database_.Integers("SELECT id FROM incidents ORDER BY id DESC LIMIT ?", most);
}

std::vector<IncidentId> IncidentQueries::About(const Series& subject) const {
  return database_.Integers(
      "SELECT DISTINCT incident FROM findings /*sqlite INDEXED BY findings_by_subject*/ "
      "WHERE host = ?1 AND (?2 = 0 OR series = ?2) ORDER BY incident DESC",
      subject.key.host, subject.id);
}

std::vector<IncidentHost> IncidentQueries::Hosts(IncidentId id) const {
  constexpr std::string_view kSql =
      "SELECT host, count(*) - count(closed) AS still_open FROM findings WHERE incident = ? "
      "GROUP BY host ORDER BY host";
  return database_.Select(kSql, id).All([](const Query& row) {
    return IncidentHost{row.Text("host"), row.Bool("still_open")};
  });
}

std::vector<Finding> IncidentQueries::Findings(IncidentId id, std::size_t first,
                                               std::size_t count) const {
  constexpr std::string_view kSql =
      "SELECT host, device, series FROM findings WHERE incident = ? ORDER BY closed IS NOT NULL, "
      "withdrawn, worst_loss DESC, host, device, series LIMIT ? OFFSET ?";
  return database_.Select(kSql, id, count, first).All([&](const Query& row) {
    return IncidentTable(database_).GetFinding(id, row.Text("host"), row.Text("device"),
                                               row.Integer("series"));
  });
}

AbridgedIncident IncidentQueries::Get(IncidentId id) const {
  const IncidentTable incidents(database_);
  AbridgedIncident abridged{incidents.Head(id)};
  constexpr std::string_view kSql =
      "SELECT host, device, series, since, worst_loss, "
      "CASE WHEN closed IS NULL THEN 2 WHEN withdrawn THEN 0 ELSE 1 END AS state "
      "FROM findings WHERE incident = ? ORDER BY host, device, series";
  std::vector<FindingRow> rows = database_.Select(kSql, id).All([](const Query& row) {
    return FindingRow{row.Text("host"),  row.Text("device"),   row.Integer("series"),
                      row.Time("since"), row.As<int>("state"), row.Real("worst_loss")};
  });
  abridged.findings = rows.size();
  MarkNeeded(rows);
  for (const FindingRow& row : rows) {
    if (!row.needed) continue;
    abridged.incident.findings.push_back(
        incidents.GetFinding(id, row.host, row.device, row.series));
  }
  abridged.incident.actions = ActionTable(database_).On(id);
  abridged.incident.bisections = BisectionTable(database_).StatesOf(id);
  abridged.incident.events = EventTable(database_).Around(abridged.incident);
  return abridged;
}

}  // namespace benchwatch::daemon
