#include "core/model/incident.h"

namespace benchwatch {

std::string_view ToString(IncidentKind kind) {
  switch (kind) {
    case IncidentKind::kRegression:
      return "regression";
    case IncidentKind::kWrongAnswer:
      return "wrong-answer";
    case IncidentKind::kFailingJob:
      return "failing-job";
    case IncidentKind::kUnmeasuredGpu:
      return "unmeasured-gpu";
  }
  return "unknown";
}

std::string_view ToString(Severity severity) {
  switch (severity) {
    case Severity::kWarning:
      return "warning";
    case Severity::kCritical:
      return "critical";
  }
  return "unknown";
}

std::string_view ToString(IncidentEvent event) {
  switch (event) {
    case IncidentEvent::kOpened:
      return "opened";
    case IncidentEvent::kResolved:
      return "resolved";
  }
  return "unknown";
}

Severity SeverityOf(IncidentKind kind) {
  return kind == IncidentKind::kWrongAnswer ? Severity::kCritical : Severity::kWarning;
}

}  // namespace benchwatch
