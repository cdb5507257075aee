#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/analysis/casebook.h"
#include "core/base/sqlite.h"
#include "core/model/views.h"

namespace benchwatch {

// Incidents and their findings.
class IncidentTable {
 public:
  explicit IncidentTable(Database& database) : database_(database) {}

  IncidentId Open(IncidentKind kind, TimePoint now);

  // Replaces any finding for the same subject in that incident.
  void SaveFinding(const Case& entry);

  // Saves when it was announced and resolved.
  void SaveState(const Incident& incident);

  [[nodiscard]] bool HasOpenFinding(IncidentId id) const;
  [[nodiscard]] bool SpansHosts(IncidentId id) const;

  // As in Casebook.
  [[nodiscard]] std::vector<Case> CasesOf(const Series& subject, IncidentKind kind) const;
  [[nodiscard]] std::vector<Case> Neighbours(IncidentKind kind, const Finding& finding) const;

  // The open findings on `host`; unless `with_series`, only those that are about no series.
  [[nodiscard]] std::vector<std::pair<IncidentKind, Case>> OpenOnHost(const std::string& host,
                                                                      bool with_series) const;
  // Those that are open, or were resolved after `time`, oldest first.
  [[nodiscard]] std::vector<IncidentId> OpenSince(TimePoint time) const;

  // Without its findings and actions.
  [[nodiscard]] Incident Head(IncidentId id) const;
  [[nodiscard]] Incident Get(IncidentId id) const;
  [[nodiscard]] std::vector<Incident> List(const IncidentQuery& query) const;

 private:
  [[nodiscard]] Case ReadCase(const Query& row) const;
  void ReadCases(Query&& row, std::vector<Case>& cases) const;

  Database& database_;
};

}  // namespace benchwatch
