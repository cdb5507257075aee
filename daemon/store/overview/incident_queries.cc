#include "daemon/store/overview/incident_queries.h"

#include <algorithm>
#include <set>

#include "daemon/store/action_table.h"
#include "daemon/store/facts.h"
#include "daemon/store/incident_table.h"
#include "daemon/store/series_table.h"

namespace benchwatch::daemon {
namespace {

// Enough of a finding to put it in order.
struct Sketch {
  std::int64_t row = 0;
  std::string host;
  TimePoint since;
  int state = 0;  // 2 while it is open, 0 if it is withdrawn, and otherwise 1.
  double loss = 0;
};

// The rows of the worst, of one on each host, and of the earliest of the CurrentFindings. If those
// are on one host, the title counts them, so all of them are needed.
std::set<std::int64_t> Telling(std::vector<Sketch> sketches) {
  std::ranges::stable_sort(sketches, [](const Sketch& a, const Sketch& b) {
    return std::pair(a.state, a.loss) > std::pair(b.state, b.loss);
  });
  std::set<std::int64_t> rows;
  std::set<std::string> hosts;
  for (const Sketch& sketch : sketches) {
    if (hosts.insert(sketch.host).second || rows.size() < AbridgedIncident::kWorstFindings) {
      rows.insert(sketch.row);
    }
  }
  const Sketch worst = sketches.front();
  std::erase_if(sketches, [&worst](const Sketch& sketch) { return sketch.state != worst.state; });
  rows.insert(std::ranges::min(sketches, {}, &Sketch::since).row);
  if (std::ranges::count(sketches, worst.host, &Sketch::host) == std::ssize(sketches)) {
    for (const Sketch& sketch : sketches) rows.insert(sketch.row);
  }
  return rows;
}

}  // namespace

std::vector<OpenIncident> IncidentQueries::Open(const std::optional<std::string>& host) const {
  std::vector<OpenIncident> incidents;
  for (Query row = database_.Select(
           "SELECT id, kind, severity FROM incidents WHERE resolved IS NULL AND (?1 IS NULL OR "
           "EXISTS (SELECT 1 FROM findings WHERE incident = id AND host = ?1 AND closed IS NULL)) "
           "ORDER BY severity DESC, id DESC",
           host);
       row.Next();) {
    incidents.push_back({row.Integer(0), static_cast<IncidentKind>(row.Integer(1)),
                         static_cast<Severity>(row.Integer(2))});
  }
  return incidents;
}

std::vector<IncidentId> IncidentQueries::Before(IncidentId id, int most) const {
  return database_.Integers("SELECT id FROM incidents WHERE id < ? ORDER BY id DESC LIMIT ?", id,
                            most);
}

std::vector<IncidentId> IncidentQueries::About(const Series& series, int most) const {
  return database_.Integers(
      "SELECT incident FROM findings WHERE host = ? AND series = ? ORDER BY incident DESC LIMIT ?",
      series.key.host, series.id, most);
}

AbridgedIncident IncidentQueries::Get(IncidentId id) const {
  const IncidentTable incidents(database_);
  Incident head = incidents.Head(id);
  std::vector<Sketch> sketches;
  for (Query row = database_.Select("SELECT rowid, host, since, iif(closed IS NULL, 2, NOT "
                                    "withdrawn), facts ->> '$.gap.expected', "
                                    "facts ->> '$.gap.worst' FROM findings "
                                    "WHERE incident = ? ORDER BY host, device, series",
                                    id);
       row.Next();) {
    sketches.push_back({row.Integer(0), row.Text(1), row.Time(2), static_cast<int>(row.Integer(3)),
                        RatioPercent(row.Real(4), row.Real(5))});
  }
  AbridgedIncident abridged{std::move(head), sketches.size()};
  const std::set<std::int64_t> telling = Telling(sketches);
  for (const Sketch& sketch : sketches) {
    if (!telling.contains(sketch.row)) continue;
    Query row =
        database_.Select("SELECT facts, series, device FROM findings WHERE rowid = ?", sketch.row);
    row.Next();
    abridged.incident.findings.emplace_back(DecodeFinding(row.Text(0))).series =
        row.Integer(1) != 0 ? SeriesTable(database_).Get(row.Integer(1))
                            : SubjectOf(sketch.host, row.Text(2));
  }
  abridged.incident.actions = ActionTable(database_).On(id);
  return abridged;
}

}  // namespace benchwatch::daemon
