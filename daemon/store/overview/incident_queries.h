#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/model/incident.h"
#include "core/sql/sqlite.h"

namespace benchwatch::daemon {

// An incident whose title and beginning are those of the whole one, and whose first
// kWorstFindings are, but which may lack other findings.
struct AbridgedIncident {
  static constexpr std::size_t kWorstFindings = 50;

  Incident incident;
  std::size_t findings = 0;  // How many the whole one has.
};

struct OpenIncident {
  IncidentId id = 0;
  IncidentKind kind = IncidentKind::kRegression;
  Severity severity = Severity::kWarning;
};

// Incidents, at a cost that suits a page even when one of them covers the fleet.
class IncidentQueries {
 public:
  explicit IncidentQueries(Database& database) : database_(database) {}

  // The most severe first, and then the newest. With a `host`, those that have a finding there.
  [[nodiscard]] std::vector<OpenIncident> Open(const std::optional<std::string>& host) const;

  // Each is newest first.
  [[nodiscard]] std::vector<IncidentId> Before(IncidentId id, int most) const;
  [[nodiscard]] std::vector<IncidentId> About(const Series& series, int most) const;

  // Throws InputError if there is no such incident.
  [[nodiscard]] AbridgedIncident Get(IncidentId id) const;

 private:
  Database& database_;
};

}  // namespace benchwatch::daemon
