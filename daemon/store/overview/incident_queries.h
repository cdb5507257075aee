#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/model/incident.h"
#include "daemon/store/tables/table_base.h"

namespace benchwatch::daemon {

// An incident with only some of its findings: the worst kWorstFindings, and enough others to give
// it the right title and start time.
struct AbridgedIncident {
  static constexpr std::size_t kWorstFindings = 50;

  Incident incident;
  std::size_t findings = 0;  // How many the whole incident has.
};

struct OpenIncident {
  IncidentId id = 0;
  IncidentKind kind = IncidentKind::kRegression;
  Severity severity = Severity::kWarning;
};

struct IncidentHost {
  std::string name;
  bool is_open = false;  // Any of its findings is.
};

// Queries that stay fast enough for a page even when an incident covers the whole fleet.
class IncidentQueries : public TableBase {
 public:
  using TableBase::TableBase;

  // The most severe first, and then the newest. With a `host`, only those with a finding there.
  [[nodiscard]] std::vector<OpenIncident> Open(const std::optional<std::string>& host) const;

  // These two are newest first.
  [[nodiscard]] std::vector<IncidentId> Latest(int most) const;
  // `subject` is a series, or it has no id and stands for its whole host.
  [[nodiscard]] std::vector<IncidentId> About(const Series& subject) const;

  // Every host that has a finding in the incident, by name.
  [[nodiscard]] std::vector<IncidentHost> Hosts(IncidentId id) const;
  // `count` of its findings from number `first` on: open ones first, and then by their loss.
  [[nodiscard]] std::vector<Finding> Findings(IncidentId id, std::size_t first,
                                              std::size_t count) const;

  // Throws InputError if there is no such incident.
  [[nodiscard]] AbridgedIncident Get(IncidentId id) const;
};

}  // namespace benchwatch::daemon
