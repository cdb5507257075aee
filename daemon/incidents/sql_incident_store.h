#pragma once

#include <set>

#include "core/analysis/incidents/incident_store.h"
#include "daemon/incidents/settings.h"
#include "daemon/store/store.h"

namespace benchwatch::daemon {

// Incidents in the store. A notice is queued in the transaction that changes its incident.
class SqlIncidentStore final : public IncidentStore {
 public:
  SqlIncidentStore(Store& store, const ProcessorSettings& settings, TimePoint now)
      : store_(store), settings_(settings), now_(now) {}

  std::vector<IncidentFinding> FindingsOf(const Series& subject, IncidentKind kind) override {
    return store_.incidents().FindingsOf(subject, kind);
  }
  std::vector<IncidentFinding> Neighbours(IncidentKind kind, const Finding& finding) override;
  bool Holds(IncidentId incident, const Series& subject) override {
    return store_.incidents().Holds(incident, subject);
  }
  IncidentId Open(IncidentKind kind) override { return store_.incidents().Open(kind, now_); }
  void Save(const IncidentFinding& entry) override;

  // Queues a notice of each open incident for each route that has had none, as after a mute or a
  // reload.
  void AnnounceAll();
  // Tells the channels that know of the incident what it has become with this finding.
  void AnnounceUpdate(const IncidentFinding& entry);

  // Tells the routes that know of the finding's incident that its fault has become worse. Call
  // this before saving it.
  void Escalate(const IncidentFinding& entry);

  // Tells the routes that know of the incident that a bisection has ended, unless it is muted.
  void SendUpdate(IncidentId id);

  // Queues the reminders that are due.
  void Remind();
  // Queues a reminder of each incident that is open on one of `hosts`, which are sorted, for each
  // route that was last told of it before `time`.
  void RemindOfHosts(const std::vector<std::string>& hosts, TimePoint time);

  [[nodiscard]] bool queued_notices() const { return queued_notices_; }
  // The hosts whose findings have changed.
  [[nodiscard]] const std::set<std::string>& hosts() const { return hosts_; }

 private:
  void Announce(Incident& incident, const Finding& finding);
  // By a mute, or by maintenance.
  bool IsMuted(const Finding& finding);
  IncidentEvent OpeningEvent(const Route& route, IncidentId incident, const Finding& finding);
  void UpdateSeverity(Incident& incident, const Finding& saved);
  void SetSeverity(Incident& incident, Severity severity);
  void Queue(const Route& route, IncidentId incident, IncidentEvent event);

  Store& store_;
  const ProcessorSettings& settings_;
  TimePoint now_;
  bool queued_notices_ = false;
  std::set<std::string> hosts_;
};

}  // namespace benchwatch::daemon
