#include "daemon/incidents/routing.h"

#include <algorithm>

#include "daemon/store/selection.h"

namespace benchwatch::daemon {

bool Concerns(const Route& route, Store& store, Severity severity, const Finding& finding) {
  const auto takes_it = [&](const Route& other) {
    return Concerns(other, store, severity, finding);
  };
  return severity >= route.least_severity &&
         (route.severities.empty() || std::ranges::count(route.severities, severity) > 0) &&
         store.Open<SelectionQueries>().Matches(route.pattern, finding.series.key) &&
         std::ranges::none_of(route.others, takes_it);
}

bool Concerns(const Route& route, Store& store, const Incident& incident) {
  return std::ranges::any_of(incident.findings, [&](const Finding& finding) {
    return Concerns(route, store, incident.severity, finding);
  });
}

}  // namespace benchwatch::daemon
