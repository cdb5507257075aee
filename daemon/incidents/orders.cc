#include "daemon/incidents/orders.h"

#include <algorithm>
#include <functional>

#include "core/model/diagnosis.h"
#include "core/model/fabric/paired_series.h"
#include "core/model/pattern.h"
#include "core/model/trigger.h"
#include "core/model/wording/incident_wording.h"
#include "daemon/incidents/maintenance_rules.h"
#include "daemon/incidents/mutes.h"
#include "daemon/store/tables/bisection_table.h"

namespace benchwatch::daemon {
namespace {

constexpr std::size_t kMostProblems = 20;

bool IsAboutHealth(IncidentKind kind) {
  return kind != IncidentKind::kSilentAgent && kind != IncidentKind::kOverdueJob &&
         kind != IncidentKind::kCounterChange && kind != IncidentKind::kUnmeasuredDevice;
}

std::vector<HostProblem> ProblemsOf(Store& store, const std::string& host, TimePoint now) {
  std::vector<HostProblem> problems;
  std::vector<IncidentFinding> open = store.incidents().OpenOnHost(host, /*with_series=*/true);
  // The most severe fault gives its incident's title, and is never among those that are left out.
  std::ranges::stable_sort(open, std::greater(), [](const IncidentFinding& entry) {
    return entry.finding.fault ? static_cast<int>(entry.finding.fault->severity) : 0;
  });
  for (const IncidentFinding& entry : open) {
    if (!IsAboutHealth(entry.kind)) continue;
    const bool machine = IsMachineAtFault(store, entry);
    const bool muted = IsFindingMuted(store, entry.finding, now);
    const auto known = std::ranges::find(problems, entry.incident, &HostProblem::incident);
    if (known != problems.end()) {
      known->machine_at_fault = known->machine_at_fault || machine;
      known->muted = known->muted && muted;
    } else if (problems.size() < kMostProblems) {
      problems.push_back({entry.incident, Title({.kind = entry.kind, .findings = {entry.finding}}),
                          machine, muted});
    }
  }
  return problems;
}

bool HasPendingTrigger(const HostRequests& requests, TimePoint now) {
  return requests.triggered && requests.triggered_jobs != kWithdrawnTrigger &&
         now - *requests.triggered < kTriggerLifetime;
}

// The agent's clock may differ from ours, so only how long ago each thing happened is compared.
bool HasServedTrigger(const HostRequests& requests, const AgentReport& report, TimePoint now) {
  bool has_job = false;
  for (const JobState& job : report.jobs) {
    if (!MatchesGlob(requests.triggered_jobs, job.name)) continue;
    if (!job.last_run || report.time - *job.last_run > now - *requests.triggered) return false;
    has_job = true;
  }
  return has_job;
}

}  // namespace

bool IsMachineAtFault(Store& store, const IncidentFinding& entry) {
  const auto& [id, kind, finding] = entry;
  if (finding.fabric) return finding.fabric->scope == FaultScope::kNic;
  if (kind == IncidentKind::kFailingJob || kind == IncidentKind::kUnmeasuredGpu ||
      !store.incidents().OnlyOpenHost(id)) {
    return false;
  }
  if (!IsAboutSeries(kind)) return true;
  // These are all that the diagnosis needs of what may be a large incident.
  Incident incident{.kind = kind, .findings = {finding}};
  incident.bisections = store.Open<BisectionTable>().StatesOf(id);
  if (auto other = store.incidents().RecoveredElsewhere(id, finding.series.key.host)) {
    incident.findings.push_back(std::move(*other));
  }
  const Cause cause = Diagnose(incident).cause;
  return cause == Cause::kMachine ||
         (cause == Cause::kUnknown && kind == IncidentKind::kWrongAnswer &&
          !HaveOthersRecovered(incident));
}

Orders OrdersFor(Store& store, const ProcessorSettings& settings, const std::string& host,
                 TimePoint now) {
  Orders orders{.extra_runs = store.suspicions().OrdersFor(host, settings.confirm_spacing),
                .problems = ProblemsOf(store, host, now)};
  for (OpenCheck& check : store.verdicts().OpenOn(host)) {
    if (check.order.job == kFabricCheck) continue;
    check.order.remaining = check.expires - now;
    orders.checks.push_back(std::move(check.order));
  }
  for (StoredBisection& bisection : store.Open<BisectionTable>().RunningOn(host)) {
    orders.bisections.push_back(std::move(bisection.order));
  }
  const HostRequests requests = store.hosts().RequestsFor(host);
  if (requests.paused_until > now)
    orders.pause = {requests.paused_until - now, requests.pause_reason};
  if (HasPendingTrigger(requests, now)) {
    orders.trigger = {now - *requests.triggered, requests.triggered_jobs};
  } else if (requests.triggered) {
    orders.trigger = {Duration::zero(), kWithdrawnTrigger};
  }
  AddMaintenanceOrders(store, host, now, orders);
  orders.suite = settings.suite;
  orders.token_to_replace = store.tokens().ToReplace(host);
  return orders;
}

bool WithdrawFinishedTrigger(Store& store, const std::string& host, const AgentReport& report,
                             TimePoint now) {
  HostRequests requests = store.hosts().RequestsFor(host);
  if (!requests.triggered || requests.triggered_jobs == kWithdrawnTrigger) return false;
  if (HasPendingTrigger(requests, now) && !HasServedTrigger(requests, report, now)) return false;
  requests.triggered_jobs = kWithdrawnTrigger;
  store.hosts().SaveRequests(host, requests);
  return true;
}

}  // namespace benchwatch::daemon
