#include "daemon/web/fleet.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/base/units.h"
#include "core/model/fabric/paired_series.h"
#include "core/model/hardware/device_link.h"
#include "core/model/wording/series_names.h"

namespace benchwatch::daemon {
namespace {

constexpr double kLeastPercent = 1;
constexpr double kMuchPercent = 5;
constexpr double kSpreads = 3;

constexpr std::array<Appearance, 10> kAppearances{{{"nothing", "", "no results"},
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

}  // namespace

Fleet ReadFleet(const PageContext& context, const std::optional<std::string>& host) {
  const auto queries = context.store.Open<FleetQueries>();
  std::map<std::string, FleetHost> hosts;
  for (const AgentSummary& agent : queries.Agents(host)) hosts[agent.host] = HostOf(agent, context);
  Standings standings = queries.ReadStandings(host);
  for (SeriesStanding& series : standings.series) {
    std::vector<FleetDevice>& devices = hosts[series.host].devices;
    if (IsPairedSeries(standings.benchmarks[series.benchmark].key)) continue;  // See FabricPage.
    const std::string id = DeviceLink::Parse(series.device).from();
    auto device = std::ranges::find(devices, id, &FleetDevice::id);
    if (device == devices.end()) {
      device = devices.insert(device, {id, ShortDevice(id), queries.ModelBehind(series.id, id)});
    }
    device->series.push_back(std::move(series));
  }
  Fleet fleet{std::move(standings.benchmarks)};
  for (auto& [name, one] : hosts) {
    one.name = name;
    one.has_own_incident = standings.troubled_hosts.contains(name);
    fleet.hosts.push_back(std::move(one));
  }
  return fleet;
}

std::optional<double> LossPercent(const std::optional<double>& median,
                                  const std::optional<double>& reference, Better better) {
  if (!median || !reference) return std::nullopt;
  if (*median == *reference) return 0;
  const auto percent = PercentChange(*reference, *median);
  return percent && better == Better::kHigher ? -*percent : percent;
}

Assessment Assess(const SeriesStanding& series, Better better, bool against_peers) {
  const auto reference = against_peers ? series.peers_level : series.baseline;
  const auto loss = LossPercent(series.median, reference, better);
  const bool broken = series.outcome == Outcome::kWrong || series.outcome == Outcome::kFailed ||
                      series.outcome == Outcome::kTimeout;
  if (broken) return {Condition::kAlarm, HUGE_VAL};
  if (series.regressed || series.incident != 0) return {Condition::kAlarm, loss};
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

std::string Describe(const Assessment& assessment, const SeriesStanding& series) {
  const std::string alarm = assessment.condition == Condition::kAlarm ? "! " : "";
  if (series.outcome != Outcome::kOk) return alarm + std::string(ToString(series.outcome));
  if (assessment.condition == Condition::kLearning) return "learning";
  if (assessment.condition == Condition::kNoPeers) return "no peers";
  if (!assessment.loss)
    return alarm.empty() ? AppearanceOf(assessment.condition).sign : "! incident";
  const std::string percent = FormatPercent(*assessment.loss);
  return assessment.condition == Condition::kFine
             ? percent
             : alarm + (*assessment.loss < 0 ? "▲ " : "▼ ") + percent;
}

}  // namespace benchwatch::daemon
