#include "daemon/web/fleet.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/base/units.h"
#include "core/model/device_link.h"
#include "core/model/wording.h"

namespace benchwatch::daemon {
namespace {

constexpr double kLeastPercent = 1;
constexpr double kMuchPercent = 5;
constexpr double kSpreads = 3;

struct Appearance {
  const char* tone;
  const char* sign;
  const char* name;
};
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

FleetHost HostOf(AgentSummary agent, const Visit& visit) {
  FleetHost host{agent.host, agent.last_heard, visit.now - agent.last_heard >= visit.silent_after};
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

Fleet ReadFleet(const Visit& visit, const std::optional<std::string>& host) {
  const auto queries = visit.store.Open<FleetQueries>();
  std::map<std::string, FleetHost> hosts;
  for (const AgentSummary& agent : queries.Agents(host)) hosts[agent.host] = HostOf(agent, visit);
  Standings standings = queries.ReadStandings(host);
  for (SeriesStanding& series : standings.series) {
    std::vector<FleetDevice>& devices = hosts[series.host].devices;
    const std::string id = DeviceLink::Parse(series.device).from();
    auto device = std::find_if(devices.begin(), devices.end(),
                               [&id](const FleetDevice& known) { return known.id == id; });
    if (device == devices.end()) {
      device = devices.insert(device, {id, ShortDevice(id), queries.ModelBehind(series.id, id)});
    }
    device->series.push_back(std::move(series));
  }
  Fleet fleet{std::move(standings.benchmarks)};
  for (auto& [name, one] : hosts) {
    one.name = name;
    one.troubled = standings.troubled_hosts.contains(name);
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

Verdict Judge(const SeriesStanding& series, Better better, bool against_peers) {
  const auto reference = against_peers ? series.peers_level : series.baseline;
  const auto loss = LossPercent(series.median, reference, better);
  const bool broken = series.outcome == Outcome::kWrong || series.outcome == Outcome::kFailed ||
                      series.outcome == Outcome::kTimeout;
  if (broken) return {Look::kAlarm, HUGE_VAL};
  if (series.regressed || series.incident != 0) return {Look::kAlarm, loss};
  if (series.outcome != Outcome::kOk) return {Look::kBusy};
  if (!series.baseline) return {Look::kLearning};
  if (!reference) return {Look::kNoPeers};
  if (!loss)
    return {(series.median > reference) == (better == Better::kLower) ? Look::kMuchWorse
                                                                      : Look::kBetter};
  if (std::abs(*loss) < std::max(kLeastPercent, kSpreads * series.noise_percent)) {
    return {Look::kFine, loss};
  }
  if (*loss < 0) return {Look::kBetter, loss};
  return {*loss < kMuchPercent ? Look::kWorse : Look::kMuchWorse, loss};
}

const char* ToneOf(Look look) { return kAppearances.at(static_cast<std::size_t>(look)).tone; }
const char* SignOf(Look look) { return kAppearances.at(static_cast<std::size_t>(look)).sign; }
const char* NameOf(Look look) { return kAppearances.at(static_cast<std::size_t>(look)).name; }

std::string Describe(const Verdict& verdict, const SeriesStanding& series) {
  const std::string alarm = verdict.look == Look::kAlarm ? "! " : "";
  if (series.outcome != Outcome::kOk) return alarm + std::string(ToString(series.outcome));
  if (verdict.look == Look::kLearning) return "learning";
  if (verdict.look == Look::kNoPeers) return "no peers";
  if (!verdict.loss) return alarm.empty() ? SignOf(verdict.look) : "! incident";
  const std::string percent = FormatPercent(*verdict.loss);
  return verdict.look == Look::kFine ? percent
                                     : alarm + (*verdict.loss < 0 ? "▲ " : "▼ ") + percent;
}

}  // namespace benchwatch::daemon
