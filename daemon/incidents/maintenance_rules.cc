#include "daemon/incidents/maintenance_rules.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "daemon/store/fleet/agent_queries.h"
#include "daemon/store/fleet/maintenance_table.h"

namespace benchwatch::daemon {
namespace {

// An agent does not look at its devices during a window, so these may be out of date at its end.
bool RestsOnProbe(IncidentKind kind) {
  return kind == IncidentKind::kUnmeasuredGpu || kind == IncidentKind::kMissingGpu ||
         kind == IncidentKind::kDriverDown || kind == IncidentKind::kOverdueJob;
}

// Whether one job could end the finding, which no job may do during a window.
bool AwaitsOneJob(IncidentKind kind, const Finding& finding) {
  const std::optional<Fault>& fault = finding.fault;
  if (!fault) return kind == IncidentKind::kUnmeasuredDevice;
  return !fault->check.empty() && (fault->reset || fault->remedy < Remedy::kReset);
}

// Such an agent does not look at its devices when a pause ends, but only every ten minutes.
bool HasAgentFromBeforeMaintenance(Store& store, const std::string& host) {
  const std::vector<AgentSetup> setups = store.Open<AgentQueries>().Setups(host);
  return !setups.empty() && !setups.front().suite;
}

// The drain script of the first release ignores a mute, so it must not be told that the machine is
// at fault. An incident from before the window is left as it is, or the script would undrain.
void PreventDrains(Store& store, const std::string& host, std::vector<HostProblem>& problems) {
  const bool may_ignore_mute = !problems.empty() && HasAgentFromBeforeMaintenance(store, host);
  for (HostProblem& problem : problems) {
    problem.muted = true;
    if (!may_ignore_mute) continue;
    const Incident incident = store.incidents().Head(problem.incident);
    if (!incident.announced &&
        store.Open<MaintenanceTable>().WasInMaintenance(host, incident.opened, incident.opened)) {
      problem.machine_at_fault = false;
    }
  }
}

std::string ReasonOfWindow(const Action& action) {
  return fmt::format("maintenance by {}{}{}", action.who, action.why.empty() ? "" : ": ",
                     action.why);
}

}  // namespace

bool MayHaveEndedInMaintenance(Store& store, const Incident& incident, const Finding& finding,
                               TimePoint now) {
  using Stage = MaintenanceWindow::Stage;
  if (incident.announced) return false;
  const auto table = store.Open<MaintenanceTable>();
  const std::string& host = finding.series.key.host;
  // A subject that has relapsed, as by two reboots, stays open for a while after it has recovered.
  if (finding.calm_since && table.WasInMaintenance(host, finding.since(), now)) return true;
  return std::ranges::any_of(table.UnfinishedOn(host), [&](const MaintenanceWindow& window) {
    if (window.stage < Stage::kEnded) return false;
    if (finding.fault && finding.fault->last_seen > window.ends) return false;
    if (!RestsOnProbe(incident.kind)) return AwaitsOneJob(incident.kind, finding);
    return window.stage == Stage::kEnded || HasAgentFromBeforeMaintenance(store, host);
  });
}

bool AwaitsEndOfMaintenance(Store& store, const std::string& host, TimePoint now) {
  return std::ranges::any_of(
      store.Open<MaintenanceTable>().UnfinishedOn(host),
      [now](const MaintenanceWindow& window) { return window.begins <= now; });
}

void KeepMaintenanceApart(Store& store, const Finding& finding, TimePoint now,
                          std::vector<IncidentFinding>& neighbours) {
  const auto table = store.Open<MaintenanceTable>();
  if (neighbours.empty() || table.Unfinished().empty()) return;
  std::map<std::string, bool> known;
  const auto is_inside = [&](const Finding& one) {
    const auto [answer, is_new] = known.try_emplace(one.series.key.host);
    if (is_new) answer->second = table.IsInMaintenance(answer->first, now);
    return answer->second;
  };
  std::erase_if(neighbours, [&](const IncidentFinding& other) {
    const bool is_hidden =
        is_inside(other.finding) && !store.incidents().Head(other.incident).announced;
    return is_hidden != is_inside(finding);
  });
}

void AddMaintenanceOrders(Store& store, const std::string& host, TimePoint now, Orders& orders) {
  for (const MaintenanceWindow& window : store.Open<MaintenanceTable>().UnfinishedOn(host)) {
    if (window.IsInForce(now)) PreventDrains(store, host, orders.problems);
    if (window.ends <= now || window.stage > MaintenanceWindow::Stage::kActive) continue;
    const std::string reason = ReasonOfWindow(window.action);
    if (window.begins > now) {
      orders.planned_pauses.push_back({window.begins - now, window.ends - window.begins, reason});
    } else if (!orders.pause || orders.pause->remaining < window.ends - now) {
      orders.pause = {window.ends - now, reason};
    }
  }
}

}  // namespace benchwatch::daemon
