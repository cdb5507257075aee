#include "daemon/ingest/hardware/suspect_cards.h"

#include <algorithm>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/model/diagnosis.h"
#include "core/model/result_rules.h"
#include "daemon/incidents/orders.h"
#include "daemon/ingest/hardware/host_faults.h"

namespace benchwatch::daemon {
namespace {

// The finding of a check that went wrong closes after three good runs, of which it has had one.
constexpr int kMostRepeats = 2;

// A deep check is scheduled so seldom that such a finding would outlast the repair by days.
bool AwaitsMorePasses(IncidentKind kind, const Finding& finding) {
  return finding.recovering &&
         (kind == IncidentKind::kWrongAnswer || kind == IncidentKind::kFailingJob);
}

// How often the check `kind` has been ordered since its first pass after its last failure.
int CountRepeats(const std::vector<HardwareEvent>& events, std::string_view kind) {
  int repeats = 0;
  bool has_passed = false;
  for (const HardwareEvent& event : events) {
    if (event.code != kind) continue;
    if (event.qualifier == kOrdered && has_passed) ++repeats;
    if (event.qualifier == kCheckFailed) repeats = 0;
    if (event.qualifier != kOrdered) has_passed = event.qualifier != kCheckFailed;
  }
  return repeats;
}

std::vector<CheckedPart> FittingChecks(IncidentKind kind, const Finding& finding) {
  const ResultRules* rules = FindResultRules(finding.series.key.benchmark);
  if (finding.held_back) return {};
  if (rules != nullptr && rules->checks != CheckedPart::kNothing) {
    return AwaitsMorePasses(kind, finding) ? std::vector{rules->checks}
                                           : std::vector<CheckedPart>();
  }
  if (kind == IncidentKind::kWrongAnswer) return {CheckedPart::kMemory, CheckedPart::kUnits};
  if (kind != IncidentKind::kRegression && kind != IncidentKind::kSlowerThanPeers) return {};
  if (!finding.differences.empty() && finding.differences.front().name.starts_with("ecc_")) {
    return {CheckedPart::kMemory};
  }
  // A narrow link or a new setting has explained the slowdown already.
  const CauseHint hint = CauseHintOf(finding);
  if (hint == CauseHint::kClocks || hint == CauseHint::kNone) return {CheckedPart::kLoad};
  return {};
}

void CheckCardsOf(WriteTransaction& transaction, const std::string& host) {
  Store& store = transaction.store;
  std::optional<HostDevices> devices;
  for (const IncidentFinding& entry : store.incidents().OpenOnHost(host, /*with_series=*/true)) {
    const Finding& finding = entry.finding;
    const std::vector<CheckedPart> parts = FittingChecks(entry.kind, finding);
    if (parts.empty()) continue;
    const bool is_repeat = KindThatChecks(parts.front()) == finding.series.key.benchmark;
    if (!is_repeat && !IsMachineAtFault(store, entry)) continue;
    if (!devices) devices.emplace(store, host);
    if (!devices->takes_checks()) return;
    if (devices->FindGpu(finding.series.key.device) == nullptr) continue;
    const std::string card = devices->NameFor({.device = finding.series.key.device});
    const std::vector<HardwareEvent> since =
        store.events().EndingAfter(host, card, finding.since());
    for (const CheckedPart part : parts) {
      const std::string_view kind = KindThatChecks(part);
      const bool is_wanted = is_repeat ? CountRepeats(since, kind) < kMostRepeats
                                       : std::ranges::count(since, kind, &HardwareEvent::code) == 0;
      if (kind.empty() || !is_wanted) continue;
      OrderCheckOfCard(transaction, entry, card, kind,
                       since.empty() ? finding.since() : since.back().time);
    }
  }
}

}  // namespace

void CheckSuspectCards(WriteTransaction& transaction) {
  std::set<std::string> hosts = transaction.incident_store.hosts();
  hosts.insert(transaction.requested_hosts.begin(), transaction.requested_hosts.end());
  for (const std::string& host : hosts) CheckCardsOf(transaction, host);
}

}  // namespace benchwatch::daemon
