#include <algorithm>
#include <utility>

#include "client/commands.h"
#include "client/common.h"
#include "core/json/view_json.h"
#include "core/report/terminal.h"
#include "core/rpc/daemon_client.h"

namespace benchwatch::client {
namespace {

ExitStatus ListUnmeasured(const Settings& flags, const DaemonClient& daemon,
                          const SeriesFilter& filter, Status status) {
  const Selector& selector = filter.selector;
  std::vector<std::string> hosts;
  if (!selector.empty()) hosts = daemon.SelectHosts(selector);
  const auto is_selected = [&](const Finding& finding) {
    const std::string& host = finding.series.key.host;
    return (filter.host.empty() || host == filter.host) &&
           MatchesModel(selector.model, finding.model) &&
           (selector.empty() || std::ranges::binary_search(hosts, host));
  };
  // One incident lists the devices of every host.
  for (Incident& incident : status.open_incidents) {
    std::erase_if(incident.findings, [&](const Finding& finding) { return !is_selected(finding); });
  }
  flags.Has("json") ? PrintJson(Json::Object({{"unmeasured", ToJson(status)["unmeasured"]}}))
                    : Print(RenderUnmeasured(status));
  return ExitStatus::kFine;
}

// The daemon's status has only the newest open incidents, and one fault may give each host its own.
void AddOlderIncidents(const DaemonClient& daemon, const std::string& host, Status& status) {
  constexpr int kInOneCall = 1000;
  std::vector<Incident>& all = status.open_incidents;
  for (bool more = std::ssize(all) >= kInOneCall; more;) {
    IncidentQuery query{.open_only = true, .host = host, .most = kInOneCall};
    query.before = all.back().id;
    const std::vector<Incident> page = daemon.ListIncidents(query);
    all.insert(all.end(), page.begin(), page.end());
    more = !page.empty();
  }
}

ExitStatus ShowStatus(const Settings& flags) {
  const SeriesFilter filter = ReadFilter(flags);
  const int limit = flags.Integer("limit", 1, 10'000).value_or(100);
  const DaemonClient daemon(FindDaemon(flags));
  Status status = daemon.GetStatus(filter, limit);
  AddOlderIncidents(daemon, filter.host, status);
  if (flags.Has("unmeasured")) return ListUnmeasured(flags, daemon, filter, std::move(status));
  if (status.latest.matching == 0) WarnIfNothingMatches(daemon, filter);
  flags.Has("json") ? PrintJson(ToJson(status)) : Print(RenderStatus(status));
  return ExitStatus::kFine;
}

}  // namespace

Command StatusCommand() {
  return {
      .name = "status",
      .summary = "Show hosts, open incidents and the last result of each series",
      .examples = {"benchwatch status", "benchwatch status gemm --host rig-07 --json",
                   "benchwatch status --unmeasured"},
      .options = WithFilterOptions(
          {{"--limit", "N", "Most hosts, and most series, to list (100)"},
           {"--unmeasured", "", "List only the devices that have not been measured for too long"},
           JsonOption()}),
      .run = ShowStatus};
}

}  // namespace benchwatch::client
