#include "daemon/incidents/routing.h"

#include <algorithm>

namespace benchwatch::daemon {

bool Concerns(const Route& route, Store& store, Severity severity, const Finding& finding) {
  if (severity < route.least_severity || !Matches(route.pattern, finding.series.key)) return false;
  if (route.labels.empty()) return true;
  const std::string& host = finding.series.key.host;
  const std::vector<Host> hosts = host.empty() ? std::vector<Host>() : store.hosts().List(host);
  if (hosts.empty()) return false;
  const TextMap& labels = hosts.front().report.labels;
  return std::ranges::all_of(route.labels, [&labels](const auto& wanted) {
    const auto found = labels.find(wanted.first);
    return found != labels.end() && MatchesGlob(wanted.second, found->second);
  });
}

bool Concerns(const Route& route, Store& store, const Incident& incident) {
  return std::ranges::any_of(incident.findings, [&](const Finding& finding) {
    return Concerns(route, store, incident.severity, finding);
  });
}

}  // namespace benchwatch::daemon
