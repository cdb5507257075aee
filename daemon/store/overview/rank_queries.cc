#include "daemon/store/overview/rank_queries.h"

#include "daemon/store/encoding/messages.h"

namespace benchwatch::daemon {

void RankQueries::ForEachLevel(const Visit& visit) const {
  // All three tables are in the order of the series' ids, so each is read from end to end once.
  for (Query row = database_.Scan(R"sql(
           SELECT id, host, device, better = 'higher' AS higher, time, outcome, regressed, peer_group,
                  rank, peers.baseline, best, peers.noise_percent, accepted
           FROM series /*sqlite NOT INDEXED*/ CROSS JOIN standings LEFT JOIN peers ON peers.series = id
           WHERE standings.series = id AND NOT retired AND branch = '' ORDER BY id)sql");
       row.Next();) {
    visit(row.Bytes("host"), row.Bytes("device"),
          {.level = {.series = row.Integer("id"),
                     .baseline = row.Real("baseline"),
                     .best = row.Real("best"),
                     .noise_percent = row.Real("noise_percent"),
                     .accepted = row.Bool("accepted")},
           .group = row.Integer("peer_group"),
           .order = row.Integer("rank"),
           .better = row.Bool("higher") ? Better::kHigher : Better::kLower,
           .time = row.Time("time"),
           .outcome = row.As<Outcome>("outcome"),
           .regressed = row.Bool("regressed")});
  }
}

std::string RankQueries::GroupText(std::int64_t group) const {
  return database_.Text("SELECT text FROM texts WHERE id = ?", group);
}

std::map<SeriesId, double> RankQueries::RegressedLevels() const {
  std::map<SeriesId, double> levels;
  // A larger loss may have begun on top of a smaller one, and is then the one that counts.
  for (Query row = database_.Select(
           "SELECT series, message FROM findings /*sqlite INDEXED BY open_findings*/ CROSS JOIN "
           "incidents WHERE incident = incidents.id AND closed IS NULL AND kind = ? ORDER BY since",
           IncidentKind::kRegression);
       row.Next();) {
    const Finding finding = DecodeFinding(row.Bytes("message"));
    if (finding.gap) levels[row.Integer("series")] = finding.gap->level;
  }
  return levels;
}

IncidentId RankQueries::OpenIncidentOf(const Series& series) const {
  return database_
      .Integer(
          "SELECT max(incident) FROM findings /*sqlite INDEXED BY findings_by_subject*/ "
          "WHERE host = ? AND series = ? AND closed IS NULL",
          series.key.host, series.id)
      .value_or(0);
}

}  // namespace benchwatch::daemon
