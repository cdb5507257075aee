#include "daemon/web/fleet.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "core/base/time_text.h"
#include "core/base/units.h"
#include "core/model/fabric/paired_series.h"
#include "core/model/hardware/device_link.h"
#include "core/model/wording/series_names.h"
#include "daemon/questions/fleet_ranking.h"

namespace benchwatch::daemon {
namespace {

constexpr double kLeastPercent = 1;
constexpr double kMuchPercent = 5;
constexpr double kSpreads = 3;

constexpr std::array<Appearance, 11> kAppearances{{{"nothing", "", "no results"},
                                                   {"stale", "~", "stale"},
                                                   {"fine", "", "within noise"},
                                                   {"nothing", "", "no peers"},
                                                   {"better", "▲", "better"},
                                                   {"learning", "…", "learning"},
                                                   {"worse", "▼", "worse"},
                                                   {"much-worse", "▼", "5% or more worse"},
                                                   {"busy", "‖", "busy"},
                                                   {"silent", "?", "silent"},
                                                   {"alarm", "!", "incident or fault"}}};

FleetHost HostOf(AgentSummary agent, const PageContext& context) {
  FleetHost host{agent.host, agent.last_heard,
                 context.now - agent.last_heard >= context.silent_after};
  host.labels = std::move(agent.labels);
  if (host.silent) agent.deferred.clear();
  if (!agent.deferred.empty()) host.deferred = agent.deferred.begin()->second;
  for (const Device& device : agent.devices) {
    const bool numbered = device.is_gpu() && device.usable();
    host.devices.push_back(
        {device.id, numbered ? "GPU " + std::to_string(device.index) : ShortDevice(device.id),
         device.model, device.problem, agent.deferred[device.id]});
  }
  return host;
}

bool IsBroken(Outcome outcome) {
  return outcome == Outcome::kWrong || outcome == Outcome::kFailed || outcome == Outcome::kTimeout;
}

FleetDevice& DeviceOf(FleetHost& host, const SeriesStanding& series, const FleetQueries& queries) {
  auto device = std::ranges::find(host.devices, series.device, &FleetDevice::id);
  if (device != host.devices.end()) return *device;
  const std::string id = DeviceLink::Parse(series.device).from();
  device = std::ranges::find(host.devices, id, &FleetDevice::id);
  if (device != host.devices.end()) return *device;
  host.devices.push_back({id, ShortDevice(id), queries.ModelBehind(series.id, id)});
  return host.devices.back();
}

}  // namespace

std::vector<FleetHost> FleetReader::Read(const std::optional<std::string>& host, bool with_peers,
                                         const Visit& visit) {
  const auto queries = context_.store.Open<FleetQueries>();
  std::map<std::string, FleetHost> by_name;
  for (AgentSummary& agent : queries.Agents(host)) {
    FleetHost& known = by_name[agent.host];
    known = HostOf(std::move(agent), context_);
  }
  std::vector<bool> is_paired;   // By benchmark. FabricPage shows those.
  auto current = by_name.end();  // A host's series mostly come together.
  standings_.ForEach(host, with_peers, [&](const SeriesStanding& series) {
    if (current == by_name.end() || current->first != series.host) {
      current = by_name.try_emplace(series.host).first;
    }
    while (is_paired.size() <= series.benchmark) {
      is_paired.push_back(IsPairedSeries(benchmarks()[is_paired.size()].key));
    }
    if (!is_paired[series.benchmark]) visit(DeviceOf(current->second, series, queries), series);
  });
  std::vector<FleetHost> hosts;
  hosts.reserve(by_name.size());
  for (auto& [name, one] : by_name) {
    one.name = name;
    for (auto [at, end] = standings_.troubles().equal_range(name); at != end; ++at) {
      one.troubles.push_back(at->second);
    }
    hosts.push_back(std::move(one));
  }
  return hosts;
}

std::optional<FleetHost> FleetReader::ReadHost(const std::string& name) {
  std::vector<FleetHost> hosts = Read(
      name, /*with_peers=*/true,
      [](FleetDevice& device, const SeriesStanding& series) { device.series.push_back(series); });
  return hosts.empty() ? std::nullopt : std::optional(std::move(hosts.front()));
}

Series FleetReader::SeriesOf(const SeriesStanding& standing) const {
  Series series = benchmarks()[standing.benchmark];
  series.id = standing.id;
  series.key.host = standing.host;
  series.key.device = standing.device;
  return series;
}

std::optional<double> LossPercent(const std::optional<double>& median,
                                  const std::optional<double>& reference, Better better) {
  return median && reference ? PercentWorse(*median, *reference, better) : std::nullopt;
}

Assessment FleetReader::Assess(const SeriesStanding& series, bool against_peers) const {
  if (IsBroken(series.outcome) && (series.incident != 0 || !IsStale(series))) {
    return {Condition::kAlarm, HUGE_VAL};
  }
  if (!series.regressed && series.incident == 0) return Compare(series, against_peers);
  const bool by_peers =
      series.incident != 0 && series.incident_kind == IncidentKind::kSlowerThanPeers;
  return {Condition::kAlarm,
          LossPercent(series.median, by_peers ? series.peers_level : series.baseline,
                      benchmarks()[series.benchmark].better)};
}

Assessment FleetReader::Compare(const SeriesStanding& series, bool against_peers) const {
  const Better better = benchmarks()[series.benchmark].better;
  const auto reference = against_peers ? series.peers_level : series.baseline;
  const auto loss = LossPercent(series.median, reference, better);
  if (IsStale(series)) return {Condition::kStale};
  if (series.outcome != Outcome::kOk) return {Condition::kBusy};
  if (!series.baseline) return {Condition::kLearning};
  if (!reference) return {Condition::kNoPeers};
  const bool is_worse = (series.median > reference) == (better == Better::kLower);
  if (!loss) return {is_worse ? Condition::kMuchWorse : Condition::kBetter};
  if (std::abs(*loss) < std::max(kLeastPercent, kSpreads * series.noise_percent)) {
    return {Condition::kFine, loss};
  }
  if (*loss < 0) return {Condition::kBetter, loss};
  return {*loss < kMuchPercent ? Condition::kWorse : Condition::kMuchWorse, loss};
}

const Appearance& AppearanceOf(Condition condition) {
  return kAppearances.at(static_cast<std::size_t>(condition));
}

std::string FleetReader::Describe(const Assessment& assessment,
                                  const SeriesStanding& series) const {
  std::string age = "stale (" + FormatRoughly(context_.now - series.time) + ")";
  if (assessment.condition == Condition::kAlarm) {
    return "! " + ReasonForAlarm(series) + (IsStale(series) ? ", " + age : "");
  }
  if (assessment.condition == Condition::kStale) return age;
  if (series.outcome != Outcome::kOk) return std::string(ToString(series.outcome));
  if (assessment.condition == Condition::kLearning) return "learning";
  if (assessment.condition == Condition::kNoPeers) return "no peers";
  if (!assessment.loss) return AppearanceOf(assessment.condition).sign;
  const std::string percent = FormatPercent(*assessment.loss);
  return assessment.condition == Condition::kFine ? percent
                                                  : (*assessment.loss < 0 ? "▲ " : "▼ ") + percent;
}

// The figure is that of the incident's title, and not that of the latest run.
std::string FleetReader::ReasonForAlarm(const SeriesStanding& series) const {
  if (IsBroken(series.outcome)) return std::string(ToString(series.outcome));
  if (series.incident == 0) return "regressed";
  if (series.incident_kind == IncidentKind::kWrongAnswer) return "was wrong";
  if (series.incident_kind == IncidentKind::kFailingJob) return "was failing";
  if (series.incident_kind == IncidentKind::kCounterChange) return "counters changed";
  const std::optional<Gap> gap =
      context_.store.incidents()
          .GetFinding(series.incident, series.host, series.device, series.id)
          .gap;
  if (!gap) return std::string(ToString(series.incident_kind));
  if (series.incident_kind != IncidentKind::kSlowerThanPeers) {
    return DescribeShift(benchmarks()[series.benchmark], gap->expected, gap->level);
  }
  const auto percent = PercentChange(gap->expected, gap->level);
  return (percent ? FormatPercent(*percent) + " " : "") + "below peers";
}

}  // namespace benchwatch::daemon
