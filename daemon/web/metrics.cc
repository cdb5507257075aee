#include "daemon/web/metrics.h"

#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>

#include "core/base/text.h"
#include "core/model/wording/series_names.h"
#include "core/os/environment.h"
#include "daemon/store/fleet/maintenance_table.h"
#include "daemon/store/overview/incident_queries.h"
#include "daemon/web/fleet.h"

namespace benchwatch::daemon {
namespace {

// name="value"
std::string MetricLabel(std::string_view name, std::string_view value) {
  std::string text = IsUtf8(value) ? std::string(value) : Printable(value);
  absl::StrReplaceAll({{"\\", "\\\\"}, {"\"", "\\\""}, {"\n", "\\n"}}, &text);
  return fmt::format("{}=\"{}\"", name, text);
}

class MetricsText {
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

void AddDaemon(const PageContext& context, const WebContext& web, MetricsText& out) {
  const std::vector<ChannelState> channels = context.queries.ChannelStates(context.store);
  out.Begin("build_info", "The daemon's version.");
  out.Add(1, MetricLabel("version", Version()));
  out.Begin("leader", "1 on the daemon that leads, and 0 on one that waits.");
  out.Add(1);
  out.Begin("measurements_total", "Measurements stored.");
  out.Add(context.store.runs().Count());
  out.Begin("waiting_writes", "Writes that wait for the database.");
  out.Add(web.waiting_writes());
  const StoreState store = web.store_state();
  out.Begin("store_writable",
            "0 while nothing can be stored, for example because the disk is full.");
  out.Add(store.write_failure.empty() ? 1 : 0);
  out.Begin("store_damaged", "1 while the database is known to be damaged.");
  out.Add(store.damage.empty() ? 0 : 1);
  out.Begin("database_bytes", "The size of the database, with its log.");
  out.Add(context.store.connection().BytesOnDisk());
  out.Begin("waiting_notices", "Notices that a channel has yet to deliver.");
  for (const ChannelState& channel : channels) {
    out.Add(channel.waiting, MetricLabel("channel", channel.name));
  }
  out.Begin("failed_deliveries_total", "Tries to deliver a notice that failed.");
  auto failures = context.store.Open<FleetQueries>().FailedDeliveries();
  for (const ChannelState& channel : channels) {
    out.Add(failures[channel.name], MetricLabel("channel", channel.name));
  }
}

void AddIncidents(const PageContext& context, MetricsText& out) {
  std::map<std::pair<IncidentKind, Severity>, int> counts;
  // Every kind has a line, so that "none" is a 0 and no gap.
  for (auto kind = IncidentKind::kRegression; ToString(kind) != "unknown";
       kind = static_cast<IncidentKind>(static_cast<int>(kind) + 1)) {
    counts[{kind, SeverityOf(kind)}] = 0;
  }
  counts[{IncidentKind::kHardwareFault, Severity::kCritical}] = 0;
  for (const OpenIncident& open : context.store.Open<IncidentQueries>().Open(std::nullopt)) {
    ++counts[{open.kind, open.severity}];
  }
  out.Begin("open_incidents", "Incidents that are open, muted ones too.");
  for (const auto& [what, count] : counts) {
    out.Add(count, MetricLabel("kind", ToString(what.first)) + "," +
                       MetricLabel("severity", ToString(what.second)));
  }
}

void AddAgents(const PageContext& context, MetricsText& out) {
  const std::vector<AgentSummary> agents = context.store.Open<FleetQueries>().Agents(std::nullopt);
  const auto add = [&](const char* name, const char* help,
                       const std::function<double(const AgentSummary&)>& value) {
    out.Begin(name, help);
    for (const AgentSummary& agent : agents) out.Add(value(agent), MetricLabel("host", agent.host));
  };
  add("agent_up", "1 while an agent's heartbeats arrive.", [&context](const AgentSummary& agent) {
    return context.now - agent.last_heard < context.silent_after;
  });
  add("agent_last_heard_timestamp_seconds", "When its last heartbeat arrived.",
      [](const AgentSummary& agent) { return Seconds(agent.last_heard); });
  add("agent_busy", "1 if its last heartbeat told of a deferred job.",
      [](const AgentSummary& agent) { return !agent.deferred.empty(); });
  add("agent_waiting_results", "Results in its outbox.",
      [](const AgentSummary& agent) { return static_cast<double>(agent.waiting_results); });
}

void AddHostsInMaintenance(const PageContext& context, MetricsText& out) {
  const auto table = context.store.Open<MaintenanceTable>();
  std::set<std::string> hosts;
  for (const MaintenanceWindow& window : table.Unfinished()) {
    if (!window.IsInForce(context.now)) continue;
    for (const std::string& host : table.HostsOf(window.action.id)) hosts.insert(host);
  }
  out.Begin("host_in_maintenance", "1 during a maintenance window. Other hosts have no line.");
  for (const std::string& host : hosts) out.Add(1, MetricLabel("host", host));
}

void AddSeries(const PageContext& context, MetricsText& out) {
  const Standings standings = context.store.Open<FleetQueries>().ReadStandings(std::nullopt);
  std::vector<std::string> benchmarks;
  benchmarks.reserve(standings.benchmarks.size());
  for (const Series& one : standings.benchmarks) {
    benchmarks.push_back(fmt::format("{},{},{}", MetricLabel("benchmark", Label(one.key)),
                                     MetricLabel("metric", one.key.metric),
                                     MetricLabel("unit", one.unit)));
  }
  std::vector<std::string> labels;
  labels.reserve(standings.series.size());
  for (const SeriesStanding& one : standings.series) {
    labels.push_back(fmt::format("series=\"{}\",{},{},{}", one.id, MetricLabel("host", one.host),
                                 MetricLabel("device", one.device), benchmarks[one.benchmark]));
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

struct ReadingMetric {
  const char* reading;
  const char* name;
  const char* help;
  double scale = 1;
};

constexpr std::array<ReadingMetric, 14> kReadingMetrics{
    {{"on_bus", "gpu_on_bus", "0 if the GPU has fallen off the bus."},
     {"utilisation_percent", "gpu_utilisation_ratio", "How busy it is.", 0.01},
     {"clock_mhz", "gpu_clock_hertz", "Its clock.", 1e6},
     {"power_w", "gpu_power_watts", "The power that it draws."},
     {"temperature_c", "gpu_temperature_celsius", "Its temperature."},
     {"throttle_reasons", "gpu_throttle_reasons", "Why it lowers its clock, as NVML's bits."},
     {"ecc_corrected", "gpu_corrected_errors_total", "Memory errors that it has corrected."},
     {"ecc_uncorrected", "gpu_uncorrected_errors_total", "Memory errors that it could not."},
     {"pcie_width", "gpu_pcie_lanes", "The width of its PCIe link."},
     {"pcie_replays", "gpu_pcie_replays_total", "Packets that its PCIe link has repeated."},
     {"links_up", "gpu_links_up", "Its NVLink or xGMI links that are up."},
     {"port_active", "port_active", "1 while an InfiniBand port is active."},
     {"port_rate_gbps", "port_bytes_per_second", "Its rate.", 1e9 / 8},
     {"symbol_errors", "port_symbol_errors_total", "The errors on its cable."}}};

// A reading that is old, or could not be made, has no line.
void AddReadings(const PageContext& context, MetricsText& out) {
  constexpr Duration kStaleAfter = std::chrono::minutes(15);
  struct Row {
    std::string labels;
    std::string facts;
    TimePoint time;
    std::array<std::optional<double>, kReadingMetrics.size()> values;
  };
  std::vector<Row> rows;
  context.store.devices().ForEachReadSince(
      context.now - kStaleAfter, [&](const StoredDevice& device) {
        Row& row = rows.emplace_back(
            Row{MetricLabel("host", device.host) + "," + MetricLabel("device", device.name),
                MetricLabel("pci_address", device.pci_address) + "," +
                    MetricLabel("serial", device.serial),
                device.state.latest.time});
        std::ranges::transform(kReadingMetrics, row.values.begin(),
                               [&](const ReadingMetric& metric) {
                                 return FindValue(device.state.latest.values, metric.reading);
                               });
      });
  out.Begin("device_last_read_timestamp_seconds",
            "When the agent last tried to read its counters.");
  for (const Row& row : rows) out.Add(Seconds(row.time), row.labels + "," + row.facts);
  for (std::size_t i = 0; i < kReadingMetrics.size(); ++i) {
    out.Begin(kReadingMetrics[i].name, kReadingMetrics[i].help);
    for (const Row& row : rows) {
      if (row.values[i]) out.Add(*row.values[i] * kReadingMetrics[i].scale, row.labels);
    }
  }
}

void AddEvents(const PageContext& context, MetricsText& out) {
  out.Begin("hardware_events", "The log lines and other events of the last day.");
  for (const HardwareEvent& event :
       context.store.events().CountSince(context.now - std::chrono::days(1))) {
    out.Add(event.count,
            fmt::format("{},{},{},{}", MetricLabel("host", event.host),
                        MetricLabel("device", event.device), MetricLabel("source", event.source),
                        MetricLabel("code", event.code)));
  }
}

}  // namespace

std::string RenderMetrics(const PageContext& context, const WebContext& web, bool per_series) {
  MetricsText out;
  AddDaemon(context, web, out);
  AddIncidents(context, out);
  AddAgents(context, out);
  AddHostsInMaintenance(context, out);
  AddEvents(context, out);
  if (per_series) AddReadings(context, out);
  if (per_series) AddSeries(context, out);
  return out.Finish();
}

}  // namespace benchwatch::daemon
