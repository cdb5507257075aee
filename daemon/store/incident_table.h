#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/analysis/incidents/incident_store.h"
#include "core/model/views.h"
#include "core/sql/sqlite.h"

namespace benchwatch::daemon {

// Incidents and their findings.
class IncidentTable {
 public:
  explicit IncidentTable(Database& database) : database_(database) {}

  IncidentId Open(IncidentKind kind, TimePoint now);

  // Replaces any finding for the same subject in that incident.
  void SaveFinding(const IncidentFinding& entry);

  // Saves when it was announced and resolved.
  void SaveState(const Incident& incident);

  [[nodiscard]] bool HasOpenFinding(IncidentId id) const;
  // The host of its open findings, if there are any and all are on one host.
  [[nodiscard]] std::optional<std::string> OnlyOpenHost(IncidentId id) const;
  // One of its findings that has recovered on any other host than `host`.
  [[nodiscard]] std::optional<Finding> RecoveredElsewhere(IncidentId id,
                                                          const std::string& host) const;

  // As in Casebook.
  [[nodiscard]] std::vector<IncidentFinding> FindingsOf(const Series& subject,
                                                        IncidentKind kind) const;
  [[nodiscard]] std::vector<IncidentFinding> Neighbours(IncidentKind kind,
                                                        const Finding& finding) const;
  [[nodiscard]] bool Holds(IncidentId incident, const Series& subject) const;

  // The findings of a series, withdrawn ones too, that are open or ended at `time` or later.
  [[nodiscard]] std::vector<IncidentFinding> CasesEndingFrom(const Series& series,
                                                             TimePoint time) const;

  // The open findings on `host`; unless `with_series`, only those that are about no series.
  [[nodiscard]] std::vector<IncidentFinding> OpenOnHost(const std::string& host,
                                                        bool with_series) const;
  [[nodiscard]] std::vector<IncidentFinding> HeldBackOn(const std::string& host) const;

  // The first `most` open findings about `benchmark` whose evidence reaches up to `time`.
  [[nodiscard]] std::vector<IncidentFinding> WithEvidenceUpTo(TimePoint time,
                                                              const std::string& benchmark,
                                                              int most) const;

  // Those that are open, or were resolved after `time`, oldest first.
  [[nodiscard]] std::vector<IncidentId> OpenSince(TimePoint time) const;

  // Without its findings and actions.
  [[nodiscard]] Incident Head(IncidentId id) const;
  [[nodiscard]] Incident Get(IncidentId id) const;
  [[nodiscard]] std::vector<Incident> List(const IncidentQuery& query) const;

 private:
  [[nodiscard]] std::vector<IncidentFinding> ReadCases(Query&& row) const;
  [[nodiscard]] std::vector<IncidentFinding> ClosedNeighbours(IncidentKind kind,
                                                              const Finding& finding) const;

  Database& database_;
};

}  // namespace benchwatch::daemon
