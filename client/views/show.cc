#include <algorithm>

#include "client/commands.h"
#include "client/common.h"
#include "client/decisions/decide.h"
#include "core/json/view_json.h"
#include "core/report/terminal.h"
#include "core/rpc/daemon_client.h"

namespace benchwatch::client {
namespace {

constexpr int kPlottedRuns = 100;
constexpr int kMostRunsSince = 5000;

// The worst series from well before the incident until a little after it, or until now.
std::optional<SeriesHistory> HistoryAround(const DaemonClient& daemon, const Incident& incident) {
  const Finding& worst = *WorstFirst(incident).front();
  if (worst.series.id == 0) return std::nullopt;
  HistoryQuery query{.filter = {.id = worst.series.id}, .most_runs = kMostRunsSince};
  if (worst.closed) query.until = *worst.closed + (*worst.closed - worst.since());
  Histories histories = daemon.GetHistory(query);
  if (histories.series.empty()) return std::nullopt;
  SeriesHistory& history = histories.series.front();
  const auto first_bad =
      std::ranges::lower_bound(history.runs, worst.first_bad, {}, &RunSummary::place);
  const auto before =
      std::max<std::ptrdiff_t>(kPlottedRuns / 2, kPlottedRuns - (history.runs.end() - first_bad));
  history.runs.erase(history.runs.begin(),
                     first_bad - std::min(before, first_bad - history.runs.begin()));
  if (history.runs.empty()) return std::nullopt;
  const RunPlace first = history.runs.front().place;
  std::erase_if(history.changes,
                [first](const Change& change) { return change.first_after < first; });
  if (worst.gap) history.standing.baseline = worst.gap->expected;
  return history;
}

ExitStatus Show(const Settings& flags) {
  const IncidentId id = ReadIncident(flags);
  const DaemonClient daemon(FindDaemon(flags));
  const Incident incident = daemon.ListIncidents({.id = id}).at(0);
  WarnOfStoreProblem(daemon);
  if (flags.Has("json")) {
    PrintJson(ToJson(incident));
  } else {
    Print(RenderIncident(incident, HistoryAround(daemon, incident), TerminalColumns()));
  }
  return ExitStatus::kFine;
}

}  // namespace

Command ShowCommand() {
  return {.name = "show",
          .summary = "Tell the whole story of one incident, with a plot",
          .examples = {"benchwatch show 12"},
          .options = {IncidentOption(), JsonOption()},
          .run = Show};
}

}  // namespace benchwatch::client
