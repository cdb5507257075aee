#include "benchmarks/failover/audit.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

namespace benchwatch {
namespace {

struct Tally {
  int lost = 0;
  int doubled = 0;
  int unexpected = 0;

  [[nodiscard]] bool is_clean() const { return lost + doubled + unexpected == 0; }
};

Tally Compare(const std::vector<std::string>& expected, std::map<std::string, int> found) {
  Tally tally;
  for (const std::string& name : expected) {
    const auto entry = found.extract(name);
    if (entry.empty()) ++tally.lost;
    if (!entry.empty() && entry.mapped() > 1) ++tally.doubled;
  }
  tally.unexpected = static_cast<int>(found.size());
  return tally;
}

std::string NameOfFault(const std::string& benchmark, IncidentKind kind) {
  return fmt::format("{}: {}", benchmark, ToString(kind));
}

}  // namespace

std::vector<Incident> AllIncidents(const DaemonClient& daemon) {
  std::vector<Incident> all;
  for (IncidentQuery query;;) {
    const std::vector<Incident> page = daemon.ListIncidents(query);
    if (page.empty()) return all;
    all.insert(all.end(), page.begin(), page.end());
    query.before = std::ranges::min(page, {}, &Incident::id).id;
  }
}

std::vector<std::vector<std::string>> AlertsOf(const std::vector<Incident>& incidents,
                                               const std::vector<Json>& notices) {
  std::map<IncidentId, std::vector<std::string>> by_incident;
  for (const Json& notice : notices) {
    if (notice["event"].AsText() != ToString(IncidentEvent::kOpened)) continue;
    by_incident[notice["incident"]["id"].AsInteger()].push_back(notice["id"].AsText());
  }
  std::vector<std::vector<std::string>> alerts;
  alerts.reserve(incidents.size());
  for (const Incident& incident : incidents) alerts.push_back(by_incident[incident.id]);
  return alerts;
}

bool AuditResults(const DaemonClient& daemon, const std::vector<std::string>& acknowledged) {
  std::map<std::string, int> stored;
  for (ExportPage page = daemon.Export({}, "");; page = daemon.Export({}, page.next)) {
    for (const Measurement& run : page.measurements) ++stored[run.id];
    if (page.next.empty()) break;
  }
  const Tally tally = Compare(acknowledged, std::move(stored));
  fmt::print("results: {} acknowledged; {} lost, {} doubled, {} unexpected\n", acknowledged.size(),
             tally.lost, tally.doubled, tally.unexpected);
  return tally.is_clean();
}

bool AuditIncidents(const std::vector<Incident>& incidents,
                    const std::vector<InjectedFault>& faults) {
  std::map<std::string, int> found;
  for (const Incident& incident : incidents) {
    for (const Finding& finding : incident.findings) {
      ++found[NameOfFault(finding.series.key.benchmark, incident.kind)];
    }
  }
  std::vector<std::string> injected;
  injected.reserve(faults.size());
  for (const auto& [benchmark, kind] : faults) injected.push_back(NameOfFault(benchmark, kind));
  const Tally tally = Compare(injected, std::move(found));
  fmt::print("faults: {} injected, in {} incidents; {} missed, {} doubled, {} false findings\n",
             faults.size(), incidents.size(), tally.lost, tally.doubled, tally.unexpected);
  return tally.is_clean();
}

bool AuditNotices(const std::vector<Incident>& incidents, const std::vector<Json>& notices) {
  Tally tally;
  std::size_t repeats = 0;
  for (const std::vector<std::string>& ids : AlertsOf(incidents, notices)) {
    const std::set<std::string> distinct(ids.begin(), ids.end());
    if (distinct.empty()) ++tally.lost;
    if (distinct.size() > 1) ++tally.doubled;
    repeats += ids.size() - distinct.size();
  }
  fmt::print("alerts: {} due; {} lost, {} doubled, {} sent again with the same id\n",
             incidents.size(), tally.lost, tally.doubled, repeats);
  return tally.is_clean();
}

}  // namespace benchwatch
