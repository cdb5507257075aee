#include "daemon/store/overview/fleet_queries.h"

#include <algorithm>

#include "core/analysis/incidents/peers.h"
#include "core/json/stored_json.h"

namespace benchwatch::daemon {
namespace {

// Spelled only when it applies, so that SQLite can use an index for it.
std::string Only(const std::optional<std::string>& host, const std::string& column) {
  return host ? " AND " + column + " = ?1" : " AND ?1 IS NULL";
}

std::string WithLatestEnvironment(const std::string& columns) {
  return "SELECT " + columns +
         " FROM texts WHERE id = (SELECT environment FROM runs LEFT JOIN contexts "
         "USING (context) WHERE series = ? AND NOT excluded ORDER BY time DESC LIMIT 1)";
}

}  // namespace

Standings FleetQueries::ReadStandings(const std::optional<std::string>& host) const {
  const std::map<std::int64_t, double> peer_levels = PeerLevels();
  Standings standings;
  std::map<SeriesId, IncidentId> incidents;
  for (Query row = database_.Select("SELECT series, incident, host FROM findings "
                                    "INDEXED BY open_findings WHERE closed IS NULL");
       row.Next();) {
    incidents[row.Integer(0)] = row.Integer(1);
    if (row.Integer(0) == 0) standings.troubled_hosts.insert(row.Text(2));
  }
  std::map<std::string, std::size_t> positions;
  for (Query row = database_.Select(R"sql(
           SELECT id, host, device, time, outcome, median, standings.baseline, regressed,
                  peer_group, standings.noise_percent, benchmark, params, metric, branch, unit, better
           FROM series CROSS JOIN standings ON standings.series = id
           LEFT JOIN peers ON peers.series = id WHERE NOT retired)sql" +
                                        Only(host, "host"),
                                    host);
       row.Next();) {
    std::string what;
    for (int column = 10; column <= 15; ++column) what.append(row.Text(column)).push_back('\0');
    const auto [position, is_new] = positions.try_emplace(std::move(what), positions.size());
    if (is_new) {
      standings.benchmarks.push_back(
          {.key = {row.Text(10), DecodeTextMap(row.Text(11)), row.Text(12), "", "", row.Text(13)},
           .unit = row.Text(14),
           .better = ParseBetter(row.Text(15)).value_or(Better::kLower)});
    }
    const auto level = peer_levels.find(row.Integer(8));
    const auto incident = incidents.find(row.Integer(0));
    standings.series.push_back(
        {.id = row.Integer(0),
         .host = row.Text(1),
         .device = row.Text(2),
         .benchmark = position->second,
         .time = row.Time(3),
         .outcome = static_cast<Outcome>(row.Integer(4)),
         .median = row.OptionalReal(5),
         .baseline = row.OptionalReal(6),
         .regressed = row.Integer(7) != 0,
         .peers_level = level == peer_levels.end() ? std::nullopt : std::optional(level->second),
         .noise_percent = row.Real(9),
         .incident = incident == incidents.end() ? 0 : incident->second});
  }
  return standings;
}

std::vector<AgentSummary> FleetQueries::Agents(const std::optional<std::string>& host) const {
  // Decoding whole heartbeats would take longer than all the rest of a large fleet's page.
  std::vector<AgentSummary> agents;
  for (Query row = database_.Select(R"sql(
           SELECT name, last_heard, report ->> 'waiting_results',
                  coalesce(report ->> 'labels', '{}'), report -> 'devices',
                  iif(report GLOB '*"deferred":"[^"]*', report -> 'jobs', '[]')
           FROM hosts WHERE NOT retired)sql" +
                                        Only(host, "name"),
                                    host);
       row.Next();) {
    AgentSummary& agent = agents.emplace_back(
        AgentSummary{row.Text(0), row.Time(1), row.Integer(2), DecodeTextMap(row.Text(3))});
    for (Query device = database_.Select("SELECT value ->> 'id', value ->> 'index', "
                                         "value ->> 'model', value ->> 'problem' FROM json_each(?)",
                                         row.Text(4));
         device.Next();) {
      agent.devices.push_back({.id = device.Text(0),
                               .index = static_cast<int>(device.Integer(1)),
                               .model = device.Text(2),
                               .problem = device.Text(3)});
    }
    for (Query job = database_.Select("SELECT value ->> 'device', value ->> 'deferred' AS why "
                                      "FROM json_each(?) WHERE why != ''",
                                      row.Text(5));
         job.Next();) {
      agent.deferred.emplace(job.Text(0), job.Text(1));
    }
  }
  return agents;
}

TextMap FleetQueries::EnvironmentOf(SeriesId series) const {
  Query row = database_.Select(WithLatestEnvironment("text"), series);
  return row.Next() ? DecodeTextMap(row.Text(0)) : TextMap();
}

std::string FleetQueries::ModelBehind(SeriesId series, const std::string& device) const {
  Query row = database_.Select(WithLatestEnvironment("text ->> 'gpu', text ->> 'cpu'"), series);
  if (!row.Next()) return "";
  return ModelOf(
      {.key = {.device = device}, .environment = {{"gpu", row.Text(0)}, {"cpu", row.Text(1)}}});
}

std::map<std::string, std::int64_t> FleetQueries::FailedDeliveries() const {
  std::map<std::string, std::int64_t> failures;
  for (Query row = database_.Select(
           "SELECT channel, sum(max(0, attempts - (sent IS NOT NULL))) FROM notices GROUP BY 1");
       row.Next();) {
    failures[row.Text(0)] = row.Integer(1);
  }
  return failures;
}

std::map<std::int64_t, double> FleetQueries::PeerLevels() const {
  constexpr std::size_t kFewest = 3;
  std::map<std::int64_t, std::vector<double>> groups;
  for (Query row = database_.Select("SELECT peer_group, baseline FROM peers"); row.Next();) {
    groups[row.Integer(0)].push_back(row.Real(1));
  }
  std::map<std::int64_t, double> levels;
  for (auto& [group, baselines] : groups) {
    if (baselines.size() < kFewest) continue;
    const auto middle = baselines.begin() + std::ssize(baselines) / 2;
    std::nth_element(baselines.begin(), middle, baselines.end());
    levels[group] = *middle;
  }
  return levels;
}

}  // namespace benchwatch::daemon
