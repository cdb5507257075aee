#include "daemon/store/overview/fleet_queries.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <tuple>

#include "core/analysis/incidents/peers.h"
#include "daemon/store/encoding/messages.h"
#include "daemon/store/tables/peer_table.h"
#include "daemon/store/tables/series_table.h"
#include "daemon/store/tables/text_table.h"

namespace benchwatch::daemon {
namespace {

constexpr std::array<ColumnName, 6> kBenchmarkColumns{"benchmark", "params", "metric",
                                                      "branch",    "unit",   "better"};

// The condition is written only when it applies, so that an index can be used for it.
std::string Only(const std::optional<std::string>& host, const std::string& column) {
  return host ? " AND " + column + " = ?1" : " AND ?1 IS NULL";
}

std::string WithLatestEnvironment(const std::string& columns) {
  return "SELECT " + columns +
         " FROM texts WHERE id = (SELECT environment FROM runs LEFT JOIN contexts "
         "USING (context) WHERE series = ? AND NOT excluded ORDER BY time DESC LIMIT 1)";
}

}  // namespace

StandingReader::StandingReader(SqlDatabase& database) : TableBase(database) {
  for (Query row =
           database_.Select("SELECT series, incident, host, device, kind, severity FROM findings "
                            "/*sqlite INDEXED BY open_findings*/ CROSS JOIN incidents "
                            "WHERE incident = incidents.id AND closed IS NULL ORDER BY severity "
                            "DESC, kind, incident, host, device");
       row.Next();) {
    const auto kind = row.As<IncidentKind>("kind");
    if (row.Integer("series") != 0) {
      incidents_.try_emplace(row.Integer("series"), row.Integer("incident"), kind);
    } else if (row.As<Severity>("severity") != Severity::kInfo) {
      troubles_.emplace(row.Text("host"),
                        HostTrouble{row.Text("device"), row.Integer("incident"), kind});
    }
  }
}

void StandingReader::ForEach(const std::optional<std::string>& host, bool with_peers,
                             const std::function<void(const SeriesStanding&)>& visit) {
  SeriesStanding standing;
  const std::string sql = fmt::format(
      R"sql(SELECT id, host, device, time, outcome, median, baseline, regressed, noise_percent,
                   benchmark, params, metric, branch, unit, better, {} AS peer_group
            FROM series CROSS JOIN standings WHERE standings.series = id AND NOT retired{}
            ORDER BY {})sql",
      with_peers ? "(SELECT peer_group FROM peers WHERE peers.series = id)" : "0",
      Only(host, "host"), host ? "device, benchmark, params, metric, branch" : "id");
  for (Query row = database_.Scan(sql, host); row.Next();) {
    standing.id = row.Integer("id");
    standing.host = row.Bytes("host");
    standing.device = row.Bytes("device");
    standing.benchmark = PositionOfBenchmark(row);
    standing.time = row.Time("time");
    standing.outcome = row.As<Outcome>("outcome");
    standing.median = row.OptionalReal("median");
    standing.baseline = row.OptionalReal("baseline");
    standing.regressed = row.Bool("regressed");
    standing.peers_level = PeersLevelOf(standing.id, row.Integer("peer_group"));
    standing.noise_percent = row.Real("noise_percent");
    standing.incident = 0;
    if (const auto found = incidents_.find(standing.id); found != incidents_.end()) {
      std::tie(standing.incident, standing.incident_kind) = found->second;
    }
    visit(standing);
  }
}

std::size_t StandingReader::PositionOfBenchmark(const Query& row) {
  benchmark_text_.clear();
  for (const ColumnName column : kBenchmarkColumns)
    benchmark_text_.append(row.Bytes(column)) += '\0';
  const auto [position, is_new] = positions_.try_emplace(benchmark_text_, positions_.size());
  if (is_new) {
    Series& measured = benchmarks_.emplace_back(ReadSeries(row));
    measured.id = 0;
    measured.key.host = measured.key.device = "";
  }
  return position->second;
}

std::optional<double> StandingReader::PeersLevelOf(SeriesId series, std::int64_t group) {
  if (group == 0) return std::nullopt;
  const auto [found, is_new] = samples_.try_emplace(group);
  PeerSample& sample = found->second;
  if (is_new) {
    const PeerTable peers(database_);
    sample.members = peers.Peers(peers.GroupOf(series));
    sample.middle = MiddlePeer(0, sample.members);
  }
  const bool is_member = std::ranges::count(sample.members, series, &PeerLevel::series) > 0;
  const std::optional<PeerLevel> middle =
      is_member ? MiddlePeer(series, sample.members) : sample.middle;
  return middle ? std::optional(middle->baseline) : std::nullopt;
}

Standings FleetQueries::ReadStandings(const std::optional<std::string>& host) const {
  StandingReader reader(database_);
  Standings standings;
  reader.ForEach(host, /*with_peers=*/false,
                 [&standings](const SeriesStanding& one) { standings.series.push_back(one); });
  standings.benchmarks = reader.benchmarks();
  return standings;
}

std::vector<AgentSummary> FleetQueries::Agents(const std::optional<std::string>& host) const {
  const std::string sql = "SELECT name, last_heard, message FROM hosts WHERE NOT retired" +
                          Only(host, "name") + " ORDER BY name";
  std::vector<AgentSummary> agents;
  std::vector<std::string> encoded;
  for (Query row = database_.Select(sql, host); row.Next();) {
    agents.push_back({.host = row.Text("name"), .last_heard = row.Time("last_heard")});
    encoded.emplace_back(row.Bytes("message"));
  }
  std::vector<AgentReport> reports = DecodeReportsWithDeferredJobs(encoded);
  for (std::size_t i = 0; i < agents.size(); ++i) {
    AgentSummary& agent = agents[i];
    AgentReport& report = reports[i];
    agent.waiting_results = report.waiting_results;
    agent.labels = std::move(report.labels);
    agent.devices = std::move(report.devices);
    for (const JobState& job : report.jobs) agent.deferred.emplace(job.device, job.deferred);
  }
  return agents;
}

TextMap FleetQueries::EnvironmentOf(SeriesId series) const {
  return DecodeTextMap(database_.Text(WithLatestEnvironment("text"), series));
}

std::string FleetQueries::ModelBehind(SeriesId series, const std::string& device) const {
  Query row = database_.Select(
      WithLatestEnvironment("text ->> 'gpu' AS gpu, text ->> 'cpu' AS cpu"), series);
  if (!row.Next()) return "";
  return ModelOf({.key = {.device = device},
                  .environment = {{"gpu", row.Text("gpu")}, {"cpu", row.Text("cpu")}}});
}

std::map<std::string, std::int64_t> FleetQueries::FailedDeliveries() const {
  std::map<std::string, std::int64_t> failures;
  for (Query row = database_.Select(
           "SELECT channel, CAST(sum(CASE WHEN sent IS NULL OR attempts = 0 THEN attempts "
           "ELSE attempts - 1 END) AS BIGINT) AS failures FROM notices GROUP BY channel");
       row.Next();) {
    failures[row.Text("channel")] = row.Integer("failures");
  }
  return failures;
}

}  // namespace benchwatch::daemon
