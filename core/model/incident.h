#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/time.h"
#include "core/model/change.h"
#include "core/model/series.h"

namespace benchwatch {

// The numbers of these three are stored, and sent as they are.
enum class IncidentKind { kRegression = 1, kWrongAnswer = 2, kFailingJob = 3, kUnmeasuredGpu = 4 };
enum class Severity { kWarning = 1, kCritical = 2 };
enum class IncidentEvent { kOpened = 1, kResolved = 2 };

// The kinds that the runs of one series can give rise to.
inline constexpr std::array kSeriesIncidentKinds{
    IncidentKind::kRegression, IncidentKind::kWrongAnswer, IncidentKind::kFailingJob};

// Each gives "unknown" for a value from a newer daemon.
std::string_view ToString(IncidentKind kind);
std::string_view ToString(Severity severity);
std::string_view ToString(IncidentEvent event);

Severity SeverityOf(IncidentKind kind);

// What is the matter with one series in an incident.
struct Finding {
  Series series;
  TimePoint since;               // The first bad run.
  std::optional<Change> change;  // For a regression: the latest step down.
  double baseline = 0;           // For a regression: what was expected.
  std::string detail;            // For the other kinds: what the first bad run said.
  std::string last_good_commit;
  std::string first_bad_commit;
  std::optional<TimePoint> recovered;

  bool operator==(const Finding&) const = default;
};

using IncidentId = std::int64_t;

// What people hear of: findings with one likely cause. It is open until all have recovered.
struct Incident {
  IncidentId id = 0;
  IncidentKind kind = IncidentKind::kRegression;
  Severity severity = Severity::kWarning;
  std::string host;
  std::string branch;
  std::string detail;  // Stands in for the findings of an incident that is about no series.
  TimePoint since;
  TimePoint opened;
  std::optional<TimePoint> resolved;
  std::vector<Finding> findings;

  bool operator==(const Incident&) const = default;
};

// One message about an incident. `id` is the same each time its delivery is tried.
struct Notice {
  std::string id;
  IncidentEvent event = IncidentEvent::kOpened;
  Incident incident;
};

}  // namespace benchwatch
