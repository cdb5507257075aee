#include "daemon/web/metrics.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>

#include "core/base/text.h"
#include "core/model/wording.h"
#include "daemon/store/overview/incident_queries.h"
#include "daemon/web/fleet.h"

namespace benchwatch::daemon {
namespace {

// name="value"
std::string Pair(std::string_view name, std::string_view value) {
  std::string text = std::string(name) + "=\"";
  for (const char letter : IsUtf8(value) ? std::string(value) : Printable(value)) {
    if (letter == '\\' || letter == '"' || letter == '\n') text += '\\';
    text += letter == '\n' ? 'n' : letter;
  }
  return text + '"';
}

class Exposition {
 public:
  // The samples that follow belong to this metric.
  void Begin(std::string_view name, std::string_view help) {
    name_ = "benchwatch_" + std::string(name);
    text_ += fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name_, help,
                         name.ends_with("_total") ? "counter" : "gauge");
  }

  template <typename Number>
  void Add(Number value, std::string_view labels = "") {
    text_ += name_;
    if (!labels.empty()) text_.append("{").append(labels).append("}");
    text_ += fmt::format(" {}\n", value);
  }

  std::string Finish() { return std::move(text_); }

 private:
  std::string name_;
  std::string text_;
};

double Seconds(TimePoint time) { return static_cast<double>(ToMicros(time)) / 1e6; }

std::int64_t SizeOf(const std::string& file) {
  struct stat status {};
  return stat(file.c_str(), &status) == 0 ? status.st_size : 0;
}

void AddDaemon(const Visit& visit, const WebContext& context, Exposition& out) {
  const Status status = OwnStatus(visit.queries);
  out.Begin("build_info", "The daemon's version.");
  out.Add(1, Pair("version", status.version));
  out.Begin("measurements_total", "Measurements stored.");
  out.Add(status.measurements);
  out.Begin("waiting_writes", "Writes that wait for the database.");
  out.Add(context.waiting_writes());
  const StoreState store = context.store_state();
  out.Begin("store_writable",
            "0 while nothing can be stored, for example because the disk is full.");
  out.Add(store.write_failure.empty() ? 1 : 0);
  out.Begin("store_damaged", "1 while the database is known to be damaged.");
  out.Add(store.damage.empty() ? 0 : 1);
  out.Begin("database_bytes", "The size of the database, with its log.");
  out.Add(SizeOf(context.database_file) + SizeOf(context.database_file + "-wal"));
  out.Begin("waiting_notices", "Notices that a channel has yet to deliver.");
  for (const ChannelState& channel : status.channels) {
    out.Add(channel.waiting, Pair("channel", channel.name));
  }
  out.Begin("failed_deliveries_total", "Tries to deliver a notice that failed.");
  auto failures = visit.store.Open<FleetQueries>().FailedDeliveries();
  for (const ChannelState& channel : status.channels) {
    out.Add(failures[channel.name], Pair("channel", channel.name));
  }
}

void AddIncidents(const Visit& visit, Exposition& out) {
  std::map<std::pair<IncidentKind, Severity>, int> counts;
  // Every kind has a line, so that "none" is a 0 and no gap.
  for (auto kind = IncidentKind::kRegression; ToString(kind) != "unknown";
       kind = static_cast<IncidentKind>(static_cast<int>(kind) + 1)) {
    counts[{kind, SeverityOf(kind)}] = 0;
  }
  for (const OpenIncident& open : visit.store.Open<IncidentQueries>().Open(std::nullopt)) {
    ++counts[{open.kind, open.severity}];
  }
  out.Begin("open_incidents", "Incidents that are open, muted ones too.");
  for (const auto& [what, count] : counts) {
    out.Add(count,
            Pair("kind", ToString(what.first)) + "," + Pair("severity", ToString(what.second)));
  }
}

void AddAgents(const Visit& visit, Exposition& out) {
  const std::vector<AgentSummary> agents = visit.store.Open<FleetQueries>().Agents(std::nullopt);
  const auto add = [&](const char* name, const char* help,
                       const std::function<double(const AgentSummary&)>& value) {
    out.Begin(name, help);
    for (const AgentSummary& agent : agents) out.Add(value(agent), Pair("host", agent.host));
  };
  add("agent_up", "1 while an agent's heartbeats arrive.", [&visit](const AgentSummary& agent) {
    return visit.now - agent.last_heard < visit.silent_after;
  });
  add("agent_last_heard_timestamp_seconds", "When its last heartbeat arrived.",
      [](const AgentSummary& agent) { return Seconds(agent.last_heard); });
  add("agent_busy", "1 if its last heartbeat told of a deferred job.",
      [](const AgentSummary& agent) { return !agent.deferred.empty(); });
  add("agent_waiting_results", "Results in its outbox.",
      [](const AgentSummary& agent) { return static_cast<double>(agent.waiting_results); });
}

void AddSeries(const Visit& visit, Exposition& out) {
  const Standings standings = visit.store.Open<FleetQueries>().ReadStandings(std::nullopt);
  std::vector<std::string> benchmarks;
  benchmarks.reserve(standings.benchmarks.size());
  for (const Series& one : standings.benchmarks) {
    benchmarks.push_back(fmt::format("{},{},{}", Pair("benchmark", Label(one.key)),
                                     Pair("metric", one.key.metric), Pair("unit", one.unit)));
  }
  std::vector<std::string> labels;
  labels.reserve(standings.series.size());
  for (const SeriesStanding& one : standings.series) {
    labels.push_back(fmt::format("series=\"{}\",{},{},{}", one.id, Pair("host", one.host),
                                 Pair("device", one.device), benchmarks[one.benchmark]));
  }
  out.Begin("series_value", "The median of the latest run that counts, in the series' unit.");
  for (std::size_t i = 0; i < labels.size(); ++i) {
    if (const auto& median = standings.series[i].median) out.Add(*median, labels[i]);
  }
  out.Begin("series_baseline_distance_ratio",
            "How much worse that is than the baseline: 0.05 is 5% worse, and below 0 is better.");
  for (std::size_t i = 0; i < labels.size(); ++i) {
    const SeriesStanding& one = standings.series[i];
    const Better better = standings.benchmarks[one.benchmark].better;
    if (const auto loss = LossPercent(one.median, one.baseline, better)) {
      out.Add(*loss / 100, labels[i]);
    }
  }
}

}  // namespace

std::string RenderMetrics(const Visit& visit, const WebContext& context, bool per_series) {
  Exposition out;
  AddDaemon(visit, context, out);
  AddIncidents(visit, out);
  AddAgents(visit, out);
  if (per_series) AddSeries(visit, out);
  return out.Finish();
}

}  // namespace benchwatch::daemon
