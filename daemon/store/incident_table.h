#pragma once

#include <optional>
#include <vector>

#include "core/base/sqlite.h"
#include "core/model/views.h"

namespace benchwatch {

// Incidents and their findings.
class IncidentTable {
 public:
  explicit IncidentTable(Database& database) : database_(database) {}

  // Ignores the incident's id and findings.
  IncidentId Open(const Incident& incident);

  // Replaces any finding for the same series in that incident, and records its change.
  void SaveFinding(IncidentId incident, const Finding& finding);

  void SetDetail(IncidentId incident, const std::string& detail);

  // Does nothing, and returns false, while a finding has not recovered.
  bool Resolve(IncidentId incident, TimePoint now);

  // Marks the finding as recovered. Returns true if that resolves the incident.
  bool Recover(IncidentId incident, SeriesId series, TimePoint now);

  // The incident of this kind from which `series` has not recovered.
  [[nodiscard]] std::optional<IncidentId> Holding(SeriesId series, IncidentKind kind) const;

  // Newest first, and without their findings.
  [[nodiscard]] std::vector<Incident> OpenOnHost(const std::string& host) const;

  [[nodiscard]] Incident Get(IncidentId id) const;
  [[nodiscard]] std::vector<Incident> List(const IncidentQuery& query) const;

 private:
  [[nodiscard]] std::vector<Finding> Findings(IncidentId incident) const;

  Database& database_;
};

}  // namespace benchwatch
