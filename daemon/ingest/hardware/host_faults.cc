#include "daemon/ingest/hardware/host_faults.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "core/base/text.h"
#include "core/model/wording/series_names.h"
#include "daemon/ingest/checks.h"

namespace benchwatch::daemon {
namespace {

using RuleRole = FaultRule::Role;

// One fault sets off others, on its own card and on its neighbours, within this time.
constexpr Duration kFollowOnTime = std::chrono::minutes(5);
constexpr Duration kCheckOrderLifetime = std::chrono::days(7);

bool IsAboutTheSameTime(const HardwareEvent& event, const Finding& finding) {
  return event.time >= finding.began - kFollowOnTime &&
         event.time <= finding.fault->last_seen + kFollowOnTime;
}

std::string DescribeCard(const std::string& device, const Fault& fault) {
  if (fault.pci_address.empty() && fault.serial.empty()) return "";  // The title names it.
  std::vector<std::string> facts;
  if (!device.empty() && device != fault.pci_address) facts.push_back(ShortDevice(device));
  if (!fault.pci_address.empty()) facts.push_back("PCI address " + fault.pci_address);
  if (!fault.serial.empty()) facts.push_back("serial number " + fault.serial);
  return Join(facts, ", ");
}

}  // namespace

HostFaults::HostFaults(WriteTransaction& transaction, std::string host)
    : transaction_(transaction),
      host_(std::move(host)),
      open_(transaction.store.incidents().OpenOnHost(host_, /*with_series=*/false)) {
  std::erase_if(open_, [](const IncidentFinding& entry) { return !entry.finding.fault; });
}

const HostDevices& HostFaults::devices() {
  if (!devices_) devices_.emplace(transaction_.store, host_);
  return *devices_;
}

FaultRule HostFaults::RuleOf(const Finding& finding) const {
  return transaction_.settings.faults.For(
      {.source = finding.fault->source, .code = finding.fault->code});
}

bool HostFaults::HasSameCause(const HardwareEvent& event, const FaultRule& rule,
                              const Finding& finding) const {
  if (!finding.fault || finding.series.key.device != event.device) return false;
  const FaultRule other = RuleOf(finding);
  return other.kind() == rule.kind() &&
         (other.part == rule.part || rule.role == RuleRole::kFollowOn ||
          IsAboutTheSameTime(event, finding));
}

void HostFaults::Record(DerivedEvent derived, const Provenance& provenance) {
  EventTable events = transaction_.store.events();
  HardwareEvent& event = derived.event;
  if (events.Has(host_, event.id) || IsRoutine(event)) return;
  const FaultRule rule = transaction_.settings.faults.For(event);
  event.host = host_;
  event.pci_address = NormalPciAddress(event.pci_address);
  event.device = devices().NameFor(event);
  event.meaning = rule.meaning;
  event.incident = 0;
  event.text = Shortened(Printable(event.text), kLongestEventText);
  const bool may_end_fault = MayEndFault(event, rule);
  may_have_ended_ = may_have_ended_ || may_end_fault;
  if (event.source == kCounterSource && event.code == kRestartCode) PlaceRestart(derived);
  if (!rule.is_fault() || provenance.is_history || devices().IsIgnored(event.device) ||
      IsReportedAlready(derived, rule)) {
    return events.Add(event, may_end_fault, provenance.run);
  }

  CloseThoseThatAreOver();
  if (const std::optional<IncidentId> closed = FindClosedFinding(event, rule)) {
    event.incident = *closed;
    return events.Add(event, may_end_fault, provenance.run);
  }
  const std::size_t known = open_.size();
  IncidentFinding& entry = FindOrAddFinding(event, rule);
  event.incident = entry.incident;
  events.Add(event, may_end_fault, provenance.run);
  Finding& finding = entry.finding;
  finding.fault->last_seen = std::max(finding.fault->last_seen, event.time);
  const bool is_news = open_.size() > known || (finding.held_back && !transaction_.hold_back);
  if (!is_news) return;
  // A fault that is already over is announced and then resolved, as if it had arrived in time.
  finding.held_back = transaction_.hold_back;
  Update(entry, Occasion::kStoredData, /*may_close=*/false);
  const bool is_more_severe =
      finding.fault->severity > transaction_.store.incidents().OwnSeverity(entry.incident);
  if (is_more_severe && !finding.held_back) transaction_.incident_store.Escalate(entry);
  transaction_.incident_store.Save(entry);
}

// A healthy host would store many of these. Without persistence mode, the counters of an idle card
// restart before every reading. And one check has up to ten results, of which the first will do.
bool HostFaults::IsRoutine(const HardwareEvent& event) {
  if (!open_.empty()) return false;
  if (event.source == kCounterSource) return event.code == kRestartCode;
  if (event.source != kCheckSource || event.qualifier != kCheckPassed) return false;
  const std::vector<HardwareEvent> recent = transaction_.store.events().EndingAfter(
      host_, devices().NameFor(event), event.time - kOneCheck);
  return !recent.empty() && recent.back().time <= event.time && recent.back().code == event.code &&
         recent.back().qualifier == kCheckPassed;
}

// Counters show only that a reset came between two moments. It may have come before any fault in
// between, and so must not count for that.
void HostFaults::PlaceRestart(DerivedEvent& restart) {
  if (!restart.after) return;
  HardwareEvent& event = restart.event;
  const TimePoint earliest = *restart.after + Duration(1);
  if (!transaction_.store.events().FaultsBetween(host_, event.device, earliest, event.time).empty())
    event.time = earliest;
}

// The kernel log, the readings and each series of a card may all show the same errors.
bool HostFaults::IsReportedAlready(const DerivedEvent& derived, const FaultRule& rule) {
  if (!derived.after) return false;
  const HardwareEvent& event = derived.event;
  return std::ranges::any_of(transaction_.store.events().FaultsBetween(
                                 host_, event.device, *derived.after + Duration(1), event.time),
                             [&](const EventGroup& group) {
                               const FaultRule other =
                                   transaction_.settings.faults.For(group.latest);
                               return other.part == rule.part && other.remedy >= rule.remedy;
                             });
}

// A late event is part of a closed finding if what closed that finding came after it.
std::optional<IncidentId> HostFaults::FindClosedFinding(const HardwareEvent& event,
                                                        const FaultRule& rule) {
  const auto has_same_cause = [&](const IncidentFinding& entry) {
    return HasSameCause(event, rule, entry.finding);
  };
  if (std::ranges::any_of(open_, has_same_cause)) return std::nullopt;
  // A slowdown that goes on is covered only if its latest finding was closed by a person.
  bool goes_on = event.qualifier == kGoesOn;
  for (const IncidentFinding& entry :
       transaction_.incident_store.FindingsOf(SubjectOf(host_, event.device), rule.kind())) {
    const Finding& finding = entry.finding;
    if (!finding.closed || !has_same_cause(entry)) continue;
    const Fault& fault = *finding.fault;
    const bool is_covered =
        finding.closure == Closure::kRecovered
            ? event.time <= fault.reset.value_or(fault.last_seen) && rule.remedy <= fault.remedy
            : event.time <= *finding.closed || goes_on;
    if (is_covered) return entry.incident;
    goes_on = false;
  }
  return std::nullopt;
}

IncidentFinding& HostFaults::FindOrAddFinding(const HardwareEvent& event, const FaultRule& rule) {
  for (IncidentFinding& entry : open_) {
    if (HasSameCause(event, rule, entry.finding)) return entry;
  }
  Finding finding{.series = SubjectOf(host_, event.device), .began = event.time};
  finding.fault = Fault{.source = event.source,
                        .code = event.code,
                        .remedy = rule.remedy,
                        .severity = rule.severity,
                        .pci_address = event.pci_address,
                        .last_seen = event.time};
  const IncidentId incident = FindOrOpenIncident(event, rule);
  return open_.emplace_back(IncidentFinding{incident, rule.kind(), std::move(finding)});
}

IncidentId HostFaults::FindOrOpenIncident(const HardwareEvent& event, const FaultRule& rule) {
  for (const auto& [incident, kind, finding] : open_) {
    if (kind != rule.kind() || !IsAboutTheSameTime(event, finding)) continue;
    // The rule of a fault's code may depend on a qualifier, which only its events have.
    const auto groups = transaction_.store.events().InFinding(incident, finding.series.key.device);
    const auto has_role = [&](RuleRole role) {
      return [&, role](const EventGroup& group) {
        return transaction_.settings.faults.For(group.latest).role == role;
      };
    };
    const bool shares_cause = rule.role == RuleRole::kFollowOn ||
                              std::ranges::all_of(groups, has_role(RuleRole::kFollowOn)) ||
                              (rule.role == RuleRole::kShared &&
                               std::ranges::any_of(groups, has_role(RuleRole::kShared)));
    if (shares_cause &&
        !transaction_.incident_store.Holds(incident, SubjectOf(host_, event.device))) {
      return incident;
    }
  }
  const IncidentId incident = transaction_.incident_store.Open(rule.kind());
  transaction_.store.incidents().SetOwnSeverity(incident, rule.severity);
  return incident;
}

void HostFaults::Confirm(const HardwareEvent& about) {
  for (IncidentFinding& entry : open_) {
    Finding& finding = entry.finding;
    if (!finding.held_back || finding.series.key.device != devices().NameFor(about)) continue;
    finding.held_back = false;
    transaction_.incident_store.Save(entry);
  }
}

void HostFaults::CloseThoseThatAreOver() {
  if (may_have_ended_) Review(Occasion::kFreshData);
}

void HostFaults::Review(Occasion occasion) {
  may_have_ended_ = false;
  for (IncidentFinding& entry : open_) {
    NameCard(entry);
    const Finding stored = transaction_.store.incidents().GetFinding(
        entry.incident, host_, entry.finding.series.key.device, 0);
    Update(entry, occasion, /*may_close=*/true);
    const Finding& finding = entry.finding;
    if (finding == stored) continue;
    const bool is_worse = finding.fault->severity > stored.fault->severity ||
                          finding.fault->remedy > stored.fault->remedy;
    if (is_worse && !finding.closed && !transaction_.hold_back)
      transaction_.incident_store.Escalate(entry);
    transaction_.incident_store.Save(entry);
  }
  std::erase_if(open_, [](const IncidentFinding& entry) { return entry.finding.closed; });
}

// The kernel log may name a card by its address before the agent has said which cards it has.
// A card also gets other names when it is partitioned anew, but keeps its serial number.
void HostFaults::NameCard(IncidentFinding& entry) {
  std::string& device = entry.finding.series.key.device;
  const Fault& fault = *entry.finding.fault;
  if (fault.pci_address.empty() || devices().FindGpu(device) != nullptr) return;
  const std::string name = devices().NameFor({.pci_address = fault.pci_address});
  const bool is_same_card = device == fault.pci_address ||
                            (!fault.serial.empty() && fault.serial == devices().SerialOf(name));
  if (name == device || !is_same_card) return;
  transaction_.store.devices().CopyState(host_, device, name, transaction_.now);
  transaction_.store.events().RenameDevice(host_, device, name);
  // The other finding now has all the events, so this one will be withdrawn.
  if (transaction_.incident_store.Holds(entry.incident, SubjectOf(host_, name))) return;
  transaction_.store.incidents().RenameDevice(entry.incident, device, name);
  device = name;
}

FaultEvidence HostFaults::GatherEvidence(const IncidentFinding& entry) {
  const Finding& finding = entry.finding;
  const std::string& device = finding.series.key.device;
  const EventTable events = transaction_.store.events();
  FaultEvidence evidence{.faults = events.InFinding(entry.incident, device),
                         .now = transaction_.now};
  if (evidence.faults.empty()) return evidence;
  const TimePoint began = evidence.faults.front().first;
  evidence.later = events.EndingAfter(host_, device, began);
  evidence.can_be_checked =
      !device.empty() && device != finding.fault->pci_address && !devices().IsPort(device);
  for (const IncidentFinding& other :
       transaction_.incident_store.FindingsOf(finding.series, entry.kind)) {
    const Finding& earlier = other.finding;
    if (earlier.fault && earlier.closed && earlier.began < began &&
        earlier.fault->last_seen >= began - kFaultMemory &&
        RuleOf(earlier).part == RuleOf(finding).part) {
      ++evidence.earlier_findings;
    }
  }
  return evidence;
}

void HostFaults::Describe(const FaultAssessment& assessment, Finding& finding) {
  const std::string& device = finding.series.key.device;
  Fault fault = assessment.fault;
  fault.pci_address = finding.fault->pci_address;
  fault.serial = devices().SerialOf(device);
  if (const Device* gpu = devices().FindGpu(device)) {
    fault.pci_address = gpu->pci_address;
    finding.model = gpu->model;
    finding.gpu_index = gpu->index;
  }
  std::vector<std::string> lines{fault.what};
  if (std::string card = DescribeCard(device, fault); !card.empty())
    lines.push_back(std::move(card));
  lines.insert(lines.end(), assessment.lines.begin(), assessment.lines.end());
  finding.detail = Join(lines, "\n");
  finding.began = finding.first_bad.time = assessment.began;
  finding.fault = std::move(fault);
}

void HostFaults::Update(IncidentFinding& entry, Occasion occasion, bool may_close) {
  Finding& finding = entry.finding;
  const auto assessment = AssessFault(transaction_.settings.faults, GatherEvidence(entry));
  if (assessment) Describe(*assessment, finding);
  if (!may_close) return;
  const bool awaits_fresh_data = AwaitsFreshRun(finding) && occasion != Occasion::kFreshData;
  finding.ended = assessment ? assessment->ended : finding.began;
  if (!finding.ended) {
    const Fault& fault = *finding.fault;
    if (assessment->wants_check && devices().takes_checks() &&
        devices().FindGpu(finding.series.key.device) != nullptr) {
      OrderCheckOfCard(transaction_, entry, finding.series.key.device, fault.check,
                       fault.reset.value_or(fault.last_seen));
    }
    return;
  }
  if (!finding.held_back && (transaction_.hold_back || awaits_fresh_data)) return;
  finding.closed = transaction_.now;
  finding.closure = assessment ? Closure::kRecovered : Closure::kWithdrawn;
}

void AcceptFaults(WriteTransaction& transaction, const Incident& incident) {
  for (Finding finding : incident.findings) {
    if (finding.closed) continue;
    finding.ended = finding.closed = transaction.now;
    finding.closure = Closure::kAccepted;
    transaction.incident_store.Save({incident.id, incident.kind, std::move(finding)});
  }
}

void OrderCheckOfCard(WriteTransaction& transaction, const IncidentFinding& entry,
                      const std::string& card, std::string_view kind, TimePoint since) {
  const std::string& host = entry.finding.series.key.host;
  const std::string order = OrderCheck(transaction, host,
                                       {.level = "standard",
                                        .device = card,
                                        .job = std::string(kind),
                                        .remaining = kCheckOrderLifetime,
                                        .obeys_sharing = true},
                                       fmt::format("after incident #{}", entry.incident));
  if (order.empty()) return;
  HardwareEvent event{.id = "order:" + order,
                      .time = std::max(transaction.now, since + Duration(1)),
                      .source = std::string(kCheckSource),
                      .code = std::string(kind),
                      .qualifier = std::string(kOrdered),
                      .device = card,
                      .host = host};
  event.meaning = transaction.settings.faults.For(event).meaning;
  transaction.store.events().Add(event, /*may_end_fault=*/true, std::nullopt);
}

}  // namespace benchwatch::daemon
