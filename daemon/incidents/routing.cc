#include "daemon/incidents/routing.h"

#include <algorithm>

#include "daemon/store/selection.h"

namespace benchwatch::daemon {

bool Concerns(const Route& route, Store& store, Severity severity, const Finding& finding) {
  return severity >= route.least_severity &&
         store.Open<SelectionQueries>().Matches(route.pattern, finding.series.key);
}

bool Concerns(const Route& route, Store& store, const Incident& incident) {
  return std::ranges::any_of(incident.findings, [&](const Finding& finding) {
    return Concerns(route, store, incident.severity, finding);
  });
}

}  // namespace benchwatch::daemon
