#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/model/action.h"
#include "core/model/host.h"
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
  std::optional<double> peers_level;  // The median baseline of three or more like devices.
  double noise_percent = 0;           // 0 if it is not known.
  IncidentId incident = 0;            // An open one, if there is any.
};

struct Standings {
  std::vector<Series> benchmarks;  // Each distinct benchmark, without id, host and device.
  std::vector<SeriesStanding> series;
  std::set<std::string> troubled_hosts;  // Hosts with an open finding that is about no series.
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

  [[nodiscard]] Standings ReadStandings(const std::optional<std::string>& host) const;
  [[nodiscard]] std::vector<AgentSummary> Agents(const std::optional<std::string>& host) const;

  // These two are as recorded with the latest run of the series.
  [[nodiscard]] TextMap EnvironmentOf(SeriesId series) const;
  [[nodiscard]] std::string ModelBehind(SeriesId series, const std::string& device) const;

  // By channel, how many tries to deliver a notice have failed.
  [[nodiscard]] std::map<std::string, std::int64_t> FailedDeliveries() const;

 private:
  [[nodiscard]] std::map<std::int64_t, double> PeerLevels() const;
};

}  // namespace benchwatch::daemon
