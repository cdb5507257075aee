#include "daemon/ingest/fabric/findings.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "core/base/text.h"
#include "daemon/store/fabric/paired_history_table.h"

namespace benchwatch::daemon {
namespace {

constexpr IncidentKind kFabricKind = IncidentKind::kFabricFault;
// This many clearly good tests in a row close a finding, and twice as many after a relapse.
constexpr int kCalmTests = 3;
constexpr Duration kFabricRelapseWithin = std::chrono::days(1);
// A finding is rewritten when its level has moved by this share.
constexpr double kNotableMove = 0.05;

using HostAndDevice = std::pair<std::string, std::string>;

// Findings with the same key are in one incident. All the NICs of one machine have the same.
std::pair<FaultScope, std::string> IncidentKeyOf(const Finding& finding) {
  const FabricFault& fault = *finding.fabric;
  return {fault.scope, fault.scope == FaultScope::kNic ? finding.series.key.host : fault.place};
}

void CopyFault(const NicFault& fault, Finding& finding) {
  finding.fabric = fault.fault;
  // The title comes first, for clients that do not know this kind.
  finding.detail = fault.fault.what + "\n" + Join(fault.evidence, "\n");
  const std::optional<Gap> before = std::exchange(finding.gap, fault.gap);
  if (before && fault.gap &&
      std::abs(before->worst - before->expected) >
          std::abs(fault.gap->level - fault.gap->expected)) {
    finding.gap->worst = before->worst;
  }
  finding.recovering = false;
}

bool IsNews(const NicFault& fault, const Finding& finding) {
  if (fault.gap.has_value() != finding.gap.has_value()) return true;
  if (!fault.gap) return fault.fault != finding.fabric;
  return std::abs(fault.gap->level - finding.gap->level) > kNotableMove * finding.gap->level;
}

// Otherwise what was expected has changed, or the bad runs have been excluded.
bool HasImproved(const Finding& finding, const Calm& calm) {
  if (calm.latest <= finding.since()) return false;
  if (!finding.gap) return true;
  const bool is_latency = finding.gap->level > finding.gap->expected;
  const double level =
      is_latency ? calm.levels[kDelay] : std::min(calm.levels[kSending], calm.levels[kReceiving]);
  return std::abs(level - finding.gap->expected) < std::abs(level - finding.gap->level);
}

class FabricReconciler {
 public:
  explicit FabricReconciler(WriteTransaction& transaction) : transaction_(transaction) {
    const IncidentTable incidents = transaction.store.incidents();
    for (const IncidentId id : incidents.OpenSince(TimePoint::max())) {
      if (incidents.Head(id).kind != kFabricKind) continue;
      for (const Finding& finding : incidents.Get(id).findings) {
        if (finding.closed || !finding.fabric) continue;
        open_[{finding.series.key.host, finding.series.key.device}] = {id, kFabricKind, finding};
        incidents_[IncidentKeyOf(finding)] = id;
      }
    }
  }

  void Run(const FabricAssessment& assessment) {
    // Several jobs may measure one NIC. The one that has the most against it counts.
    std::map<HostAndDevice, const NicAssessment*> nics;
    for (const NicAssessment& nic : assessment.nics) {
      const NicAssessment*& kept = nics[{nic.host, nic.device}];
      const bool is_worse = kept == nullptr || nic.fault || nic.own.tests < kept->own.tests;
      if (is_worse && (kept == nullptr || !kept->fault)) kept = &nic;
    }
    // New findings come first, so that an incident that only moves is not resolved in between.
    for (const auto& [subject, nic] : nics) {
      if (nic->fault) Report(*nic);
    }
    for (auto& [subject, entry] : open_) {
      const auto nic = nics.find(subject);
      if (nic != nics.end()) CloseIfOver(entry, *nic->second);
    }
    WithdrawHalvesOfPairs();
  }

 private:
  void Report(const NicAssessment& nic) {
    const NicFault& fault = *nic.fault;
    const auto open = open_.find({nic.host, nic.device});
    if (open == open_.end()) return Open(nic);
    IncidentFinding& entry = open->second;
    const FaultScope scope = entry.finding.fabric->scope;
    if (scope == fault.fault.scope) {
      if (IsNews(fault, entry.finding)) Update(entry, fault);
    } else if (scope == FaultScope::kPair && fault.fault.scope == FaultScope::kNic) {
      Update(entry, fault);
      incidents_[IncidentKeyOf(entry.finding)] = entry.incident;
      transaction_.incident_store.AnnounceUpdate(entry);
    } else if (scope == FaultScope::kPair || fault.fault.scope == FaultScope::kNic) {
      Close(entry, Closure::kWithdrawn);
      Open(nic);
    }
  }

  void Open(const NicAssessment& nic) {
    const NicFault& fault = *nic.fault;
    IncidentFinding entry{.kind = kFabricKind,
                          .finding = {.series = SubjectOf(nic.host, nic.device),
                                      .first_bad = {fault.since},
                                      .began = fault.since}};
    Finding& finding = entry.finding;
    CopyFault(fault, finding);
    const std::vector<PlacedRun> runs = transaction_.series_store.RunsUpTo(
        transaction_.store.series().Get(nic.series.front()), kLatestPlace, 1);
    if (!runs.empty()) finding.command = runs.back().measurement.command;

    IncidentId& incident = incidents_[IncidentKeyOf(finding)];
    for (const auto& [id, kind, earlier] :
         transaction_.incident_store.FindingsOf(finding.series, kFabricKind)) {
      const bool is_relapse = earlier.closed > transaction_.now - kFabricRelapseWithin &&
                              earlier.closure == Closure::kRecovered && earlier.fabric &&
                              IncidentKeyOf(earlier) == IncidentKeyOf(finding);
      if (!is_relapse || (incident != 0 && incident != id)) continue;
      incident = id;
      finding.relapses = earlier.relapses + 1;
      finding.began = earlier.began;
    }
    if (incident == 0) incident = transaction_.incident_store.Open(kFabricKind);
    entry.incident = incident;
    RaiseSeverity(entry, fault.severity);
    transaction_.incident_store.Save(entry);
    open_[{nic.host, nic.device}] = std::move(entry);
  }

  void Update(IncidentFinding& entry, const NicFault& fault) {
    CopyFault(fault, entry.finding);
    if (RaiseSeverity(entry, fault.severity)) transaction_.incident_store.AnnounceUpdate(entry);
    transaction_.incident_store.Save(entry);
  }

  bool RaiseSeverity(const IncidentFinding& entry, Severity severity) {
    IncidentTable incidents = transaction_.store.incidents();
    if (severity <= incidents.OwnSeverity(entry.incident)) return false;
    incidents.SetOwnSeverity(entry.incident, severity);
    return true;
  }

  // A NIC that still has a fault of the finding's scope keeps it, whatever its last tests were.
  void CloseIfOver(IncidentFinding& entry, const NicAssessment& nic) {
    const Finding& finding = entry.finding;
    const FaultScope scope = finding.fabric->scope;
    if (nic.fault && nic.fault->fault.scope == scope) return;
    if (scope != FaultScope::kGroup && nic.is_suspect) return;
    const Calm& calm = scope == FaultScope::kGroup ? nic.crossing : nic.own;
    const int needed = kCalmTests * (finding.relapses > 0 ? 2 : 1);
    if (calm.tests < (calm.has_bad_tests ? needed : 1)) return;
    const bool was_innocent = scope == FaultScope::kPair && !calm.has_bad_tests;
    Close(entry,
          !was_innocent && HasImproved(finding, calm) ? Closure::kRecovered : Closure::kWithdrawn);
  }

  // Once the other end has been named, cleared or retired, nothing is left against this one.
  void WithdrawHalvesOfPairs() {
    std::map<IncidentId, std::vector<IncidentFinding*>> pairs;
    for (auto& [subject, entry] : open_) {
      if (entry.finding.closed || entry.finding.fabric->scope != FaultScope::kPair) continue;
      pairs[entry.incident].push_back(&entry);
    }
    for (const auto& [incident, entries] : pairs) {
      const std::string& host = entries.front()->finding.series.key.host;
      if (entries.back()->finding.series.key.host != host) continue;
      for (IncidentFinding* entry : entries) Close(*entry, Closure::kWithdrawn);
    }
  }

  void Close(IncidentFinding& entry, Closure closure) {
    entry.finding.ended = entry.finding.closed = transaction_.now;
    entry.finding.closure = closure;
    transaction_.incident_store.Save(entry);
  }

  WriteTransaction& transaction_;
  std::map<HostAndDevice, IncidentFinding> open_;
  std::map<std::pair<FaultScope, std::string>, IncidentId> incidents_;
};

Decisions AcceptanceOfFabricFault(const Finding& finding) {
  Decisions decisions;
  const FaultScope scope = finding.fabric->scope;
  if (!finding.gap) {
    decisions.Add(Decision::kAcceptOutcomes);
  } else if (scope == FaultScope::kGroup) {
    decisions.Add(Decision::kAcceptCrossing);
  } else {
    decisions.Add(Decision::kAcceptLevel);
    // Machines that have slowed together can still be compared with each other.
    if (scope != FaultScope::kShared) decisions.Add(Decision::kAcceptPeers);
  }
  return decisions;
}

}  // namespace

void ReconcileFabricFindings(WriteTransaction& transaction, const FabricAssessment& assessment) {
  FabricReconciler(transaction).Run(assessment);
}

std::int64_t AcceptFabricFault(WriteTransaction& transaction, SeriesStateCache& states,
                               const Incident& incident) {
  std::int64_t accepted = 0;
  for (const Finding& finding : incident.findings) {
    if (finding.closed || !finding.fabric) continue;
    for (const Series& series :
         transaction.store.Open<PairedHistoryTable>().SeriesOf(finding.series.key)) {
      states.Decide(transaction, series, AcceptanceOfFabricFault(finding));
      ++accepted;
    }
    transaction.tracker.Clear(kFabricKind, finding.series, {.time = transaction.now},
                              Closure::kAccepted);
  }
  return accepted;
}

}  // namespace benchwatch::daemon
