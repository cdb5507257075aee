#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/analysis/incidents/peers.h"
#include "core/model/action.h"
#include "core/model/host.h"
#include "core/model/incident.h"
#include "core/model/measurement.h"
#include "daemon/store/tables/table_base.h"

namespace benchwatch::daemon {

struct SeriesStanding {
  SeriesId id = 0;
  std::string host;
  std::string device;
  std::size_t benchmark = 0;  // Its position in Standings::benchmarks.
  TimePoint time;             // Of the latest run.
  Outcome outcome = Outcome::kOk;
  std::optional<double> median;  // Of the latest run that counts.
  std::optional<double> baseline;
  bool regressed = false;
  std::optional<double> peers_level;  // As incidents and `rank` have it: see MiddlePeer.
  double noise_percent = 0;           // 0 if it is not known.
  IncidentId incident = 0;            // The most severe open one, if there is any.
  IncidentKind incident_kind = IncidentKind::kRegression;
};

struct Standings {
  std::vector<Series> benchmarks;  // Each distinct benchmark, without id, host and device.
  std::vector<SeriesStanding> series;
};

// An open finding about a host or one of its devices, and no series.
struct HostTrouble {
  std::string device;
  IncidentId incident = 0;
  IncidentKind kind = IncidentKind::kSilentAgent;
};

// Reads the standings of the series in service, and keeps none of them. It reads what they have in
// common only once, so use it within one transaction.
class StandingReader : public TableBase {
 public:
  explicit StandingReader(SqlDatabase& database);

  // Visits those of `host`, or else all. Without `with_peers`, no standing has a peers_level.
  void ForEach(const std::optional<std::string>& host, bool with_peers,
               const std::function<void(const SeriesStanding&)>& visit);

  // As in Standings, for the series that have been visited so far.
  [[nodiscard]] const std::vector<Series>& benchmarks() const { return benchmarks_; }
  // By host, the most severe first. Those that are only for information are left out.
  [[nodiscard]] const std::multimap<std::string, HostTrouble>& troubles() const {
    return troubles_;
  }

 private:
  struct PeerSample {
    std::vector<PeerLevel> members;
    std::optional<PeerLevel> middle;  // For a series that is not one of them.
  };

  std::size_t PositionOfBenchmark(const Query& row);
  std::optional<double> PeersLevelOf(SeriesId series, std::int64_t group);

  std::unordered_map<SeriesId, std::pair<IncidentId, IncidentKind>> incidents_;
  std::multimap<std::string, HostTrouble> troubles_;
  std::vector<Series> benchmarks_;
  std::unordered_map<std::string, std::size_t> positions_;
  std::string benchmark_text_;                            // Kept between rows for its memory.
  std::unordered_map<std::int64_t, PeerSample> samples_;  // By peer group.
};

// The parts of an agent's last heartbeat that the fleet's page and the metrics show.
struct AgentSummary {
  std::string host;
  TimePoint last_heard;
  std::int64_t waiting_results = 0;
  TextMap labels;
  std::vector<Device> devices;
  TextMap deferred;  // By device, why one of its jobs waits.
};

// The present state of everything in service. Without a `host`, a call covers all hosts.
class FleetQueries : public TableBase {
 public:
  using TableBase::TableBase;

  // None of these has a peers_level.
  [[nodiscard]] Standings ReadStandings(const std::optional<std::string>& host) const;
  [[nodiscard]] std::vector<AgentSummary> Agents(const std::optional<std::string>& host) const;

  // These two are as recorded with the latest run of the series.
  [[nodiscard]] TextMap EnvironmentOf(SeriesId series) const;
  [[nodiscard]] std::string ModelBehind(SeriesId series, const std::string& device) const;

  // By channel, how many tries to deliver a notice have failed.
  [[nodiscard]] std::map<std::string, std::int64_t> FailedDeliveries() const;
};

}  // namespace benchwatch::daemon
