#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/analysis/hardware/derived_event.h"
#include "daemon/incidents/write_transaction.h"
#include "daemon/ingest/hardware/host_devices.h"

namespace benchwatch::daemon {

// Stores the events of one host, and keeps its hardware faults and stragglers in agreement with
// them. It lives within one write, and Review must follow the last call of Record.
class HostFaults {
 public:
  // An import never closes a finding that people have been told of. The finding only ends, and
  // closes at the next review with fresh data.
  enum class Occasion { kFreshData, kStoredData };

  // Where an event comes from, if it comes from a result.
  struct Provenance {
    std::optional<std::int64_t> run;  // Its sequence.
    bool is_history = false;          // It is only recorded.
  };

  HostFaults(WriteTransaction& transaction, std::string host);

  // Does nothing for an event that is stored already. Events should come in order of time.
  void Record(DerivedEvent derived, const Provenance& provenance);
  void Record(DerivedEvent derived) { Record(std::move(derived), {}); }

  // A fresh result of `device` shows errors, so its faults are no longer held back.
  void Confirm(const HardwareEvent& about);

  // Updates and closes the open findings, and orders the checks that they need.
  void Review(Occasion occasion);

  [[nodiscard]] bool has_open_findings() const { return !open_.empty(); }

 private:
  const HostDevices& devices();
  [[nodiscard]] FaultRule RuleOf(const Finding& finding) const;
  [[nodiscard]] bool HasSameCause(const HardwareEvent& event, const FaultRule& rule,
                                  const Finding& finding) const;
  bool IsRoutine(const HardwareEvent& event);
  void PlaceRestart(DerivedEvent& restart);
  bool IsReportedAlready(const DerivedEvent& derived, const FaultRule& rule);
  std::optional<IncidentId> FindClosedFinding(const HardwareEvent& event, const FaultRule& rule);
  IncidentFinding& FindOrAddFinding(const HardwareEvent& event, const FaultRule& rule);
  IncidentId FindOrOpenIncident(const HardwareEvent& event, const FaultRule& rule);

  void NameCard(IncidentFinding& entry);
  FaultEvidence GatherEvidence(const IncidentFinding& entry);
  void Describe(const FaultAssessment& assessment, Finding& finding);
  void Update(IncidentFinding& entry, Occasion occasion, bool may_close);
  void CloseThoseThatAreOver();

  WriteTransaction& transaction_;
  std::string host_;
  std::optional<HostDevices> devices_;
  std::vector<IncidentFinding> open_;
  bool may_have_ended_ = false;  // An event since the last review may have ended a finding.
};

// Closes the open findings of a hardware fault or a straggler.
void AcceptFaults(WriteTransaction& transaction, const Incident& incident);

// Has the agent run the check `kind` for `entry` when `card` is next idle, unless that is ordered
// already. The order is recorded as an event later than `since`.
void OrderCheckOfCard(WriteTransaction& transaction, const IncidentFinding& entry,
                      const std::string& card, std::string_view kind, TimePoint since);

}  // namespace benchwatch::daemon
