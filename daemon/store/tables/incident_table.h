#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/analysis/incidents/incident_store.h"
#include "core/model/views.h"
#include "daemon/store/tables/table_base.h"

namespace benchwatch::daemon {

// Incidents and their findings.
class IncidentTable : public TableBase {
 public:
  using TableBase::TableBase;

  IncidentId Open(IncidentKind kind, TimePoint now);

  // Replaces any finding for the same subject in that incident.
  void SaveFinding(const IncidentFinding& entry);

  // Saves the times at which the incident was announced and resolved.
  void SaveState(const Incident& incident);
  // An incident's own severity is the one that it would have without rules. Once that is set, the
  // next finding that is saved through an IncidentStore brings the other one up to date.
  void SetOwnSeverity(IncidentId id, Severity severity);
  [[nodiscard]] Severity OwnSeverity(IncidentId id) const;
  void SetSeverity(IncidentId id, Severity severity);
  // Records the host that the incident is announced for, with its labels, unless it has one.
  void SetAlertHost(IncidentId id, const std::string& host);
  // Makes the incident's finding about the device `from` one about `to`, which must have none.
  void RenameDevice(IncidentId id, const std::string& from, const std::string& to);

  [[nodiscard]] bool HasOpenFinding(IncidentId id) const;
  // The host of the incident's open findings, if there are any and all are on one host.
  [[nodiscard]] std::optional<std::string> OnlyOpenHost(IncidentId id) const;
  // A finding of the incident that has recovered on a host other than `host`.
  [[nodiscard]] std::optional<Finding> RecoveredElsewhere(IncidentId id,
                                                          const std::string& host) const;

  // IncidentStore describes these three.
  [[nodiscard]] std::vector<IncidentFinding> FindingsOf(const Series& subject,
                                                        IncidentKind kind) const;
  [[nodiscard]] std::vector<IncidentFinding> Neighbours(IncidentKind kind,
                                                        const Finding& finding) const;
  [[nodiscard]] bool Holds(IncidentId incident, const Series& subject) const;

  // The findings of a series, withdrawn ones too, that are open or ended at `time` or later.
  [[nodiscard]] std::vector<IncidentFinding> FindingsEndingFrom(const Series& series,
                                                                TimePoint time) const;

  // The open findings on `host`; unless `with_series`, only those that are about no series.
  [[nodiscard]] std::vector<IncidentFinding> OpenOnHost(const std::string& host,
                                                        bool with_series) const;
  [[nodiscard]] std::vector<IncidentFinding> HeldBackOn(const std::string& host) const;
  // The hosts that have an open hardware fault or straggler.
  [[nodiscard]] std::vector<std::string> HostsWithFaults() const;

  // The latest time that the evidence of any open finding reaches.
  [[nodiscard]] std::optional<TimePoint> LatestOpenEvidence() const;
  // The first `most` open findings about `benchmark` whose evidence reaches up to `time`.
  [[nodiscard]] std::vector<IncidentFinding> WithEvidenceUpTo(TimePoint time,
                                                              const std::string& benchmark,
                                                              int most) const;

  // The incidents that are open, or were resolved after `time`, oldest first.
  [[nodiscard]] std::vector<IncidentId> OpenSince(TimePoint time) const;

  // Head leaves out the findings, actions and events. Both throw InputError if there is no such
  // incident.
  [[nodiscard]] Incident Head(IncidentId id) const;
  [[nodiscard]] Incident Get(IncidentId id) const;
  // The finding must exist.
  [[nodiscard]] Finding GetFinding(IncidentId id, const std::string& host,
                                   const std::string& device, SeriesId series) const;
  [[nodiscard]] std::vector<Incident> List(const IncidentQuery& query) const;

 private:
  template <typename... Values>
  [[nodiscard]] std::vector<IncidentFinding> Find(std::string_view sql,
                                                  const Values&... values) const;
  [[nodiscard]] std::vector<IncidentFinding> ClosedNeighbours(IncidentKind kind,
                                                              const Finding& finding) const;
};

}  // namespace benchwatch::daemon
