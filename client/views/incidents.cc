#include <algorithm>
#include <limits>

#include "client/commands.h"
#include "client/common.h"
#include "client/selectors.h"
#include "core/json/view_json.h"
#include "core/report/terminal.h"
#include "core/rpc/daemon_client.h"

namespace benchwatch::client {
namespace {

bool WasOpenIn(const Period& period, const Incident& incident) {
  return (!period.until || std::min(incident.opened, Since(incident)) < *period.until) &&
         (!period.since || !incident.resolved || *incident.resolved >= *period.since);
}

ExitStatus ShowIncidents(const Settings& flags) {
  constexpr int kAll = std::numeric_limits<int>::max();
  const SeriesFilter filter = FilterFor(ReadSelector(flags));
  const Period period = ReadPeriod(flags);
  const int most = flags.Integer("limit", 1, kAll).value_or(kAll);
  IncidentQuery query{
      .open_only = flags.Has("open"), .host = filter.host, .selector = filter.selector};
  const DaemonClient daemon(FindDaemon(flags));
  std::vector<Incident> incidents;
  while (std::ssize(incidents) < most) {
    query.most = period == Period() ? most - static_cast<int>(incidents.size()) : kAll;
    const std::vector<Incident> page = daemon.ListIncidents(query);
    if (page.empty()) break;
    for (const Incident& incident : page) {
      if (std::ssize(incidents) < most && WasOpenIn(period, incident))
        incidents.push_back(incident);
    }
    query.before = page.back().id;
  }
  WarnOfStoreProblem(daemon);
  std::ranges::reverse(incidents);
  if (incidents.empty()) WarnIfNothingMatches(daemon, filter);

  if (flags.Has("json")) {
    PrintJson(Json::Array(incidents, [](const Incident& incident) { return ToJson(incident); }));
  } else if (incidents.empty()) {
    Print(query.open_only ? "No open incidents.\n" : "No incidents.\n");
  } else {
    Print(RenderIncidents(incidents));
  }
  return ExitStatus::kFine;
}

}  // namespace

Command IncidentsCommand() {
  return {.name = "incidents",
          .summary = "List incidents, open and resolved, oldest first",
          .examples = {"benchwatch incidents --limit 20", "benchwatch incidents --open --json",
                       "benchwatch incidents --since 7d --label rack=r3"},
          .options = WithSelectorOptions(
              WithPeriodOptions({{"--open", "", "Only those that are still open"},
                                 {"--limit", "N", "Only the latest N"},
                                 JsonOption()})),
          .run = ShowIncidents};
}

}  // namespace benchwatch::client
