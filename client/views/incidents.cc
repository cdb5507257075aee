#include <algorithm>
#include <limits>

#include "client/commands.h"
#include "client/common.h"
#include "core/json/view_json.h"
#include "core/report/terminal.h"
#include "core/rpc/daemon_client.h"

namespace benchwatch::client {
namespace {

ExitStatus ShowIncidents(const Settings& flags) {
  constexpr int kAll = std::numeric_limits<int>::max();
  IncidentQuery query{.open_only = flags.Has("open"),
                      .host = flags.Text("host").value_or(""),
                      .most = flags.Integer("limit", 1, kAll).value_or(kAll)};
  const DaemonClient daemon(FindDaemon(flags));
  std::vector<Incident> incidents;
  while (query.most > 0) {
    const std::vector<Incident> page = daemon.ListIncidents(query);
    if (page.empty()) break;
    incidents.insert(incidents.end(), page.begin(), page.end());
    query.before = page.back().id;
    query.most -= static_cast<int>(page.size());
  }
  WarnOfStoreProblem(daemon);
  std::ranges::reverse(incidents);
  if (incidents.empty()) WarnIfNothingMatches(daemon, {.host = query.host});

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
          .examples = {"benchwatch incidents --limit 20", "benchwatch incidents --open --json"},
          .options = {{"--open", "", "Only those that are still open"},
                      {"--host", "NAME", "Only this host"},
                      {"--limit", "N", "Only the latest N"},
                      JsonOption()},
          .run = ShowIncidents};
}

}  // namespace benchwatch::client
