#include "client/commands.h"
#include "client/common.h"
#include "client/selectors.h"
#include "core/json/view_json.h"
#include "core/report/terminal.h"
#include "core/rpc/daemon_client.h"

namespace benchwatch::client {
namespace {

ExitStatus ShowActions(const Settings& flags) {
  const int limit = flags.Integer("limit", 1, 10'000).value_or(100);
  const Period period = ReadPeriod(flags);
  std::vector<Action> actions =
      DaemonClient(FindDaemon(flags)).ListActions(period.until ? 10'000 : limit);
  std::erase_if(actions, [&period](const Action& action) { return !period.Contains(action.time); });
  if (std::ssize(actions) > limit) actions.erase(actions.begin(), actions.end() - limit);
  if (flags.Has("json")) {
    PrintJson(Json::Array(actions, [](const Action& action) { return ToJson(action); }));
  } else {
    const char* none = period == Period() ? "Nobody has decided anything yet.\n"
                                          : "Nobody decided anything in that period.\n";
    Print(actions.empty() ? none : RenderActions(actions));
  }
  return ExitStatus::kFine;
}

}  // namespace

Command ActionsCommand() {
  return {.name = "actions",
          .summary =
              "List who acknowledged, accepted, muted, excluded, retired or deleted what, and why",
          .examples = {"benchwatch actions --limit 20"},
          .options = WithPeriodOptions({{"--limit", "N", "Only the latest N (100)"}, JsonOption()}),
          .run = ShowActions};
}

}  // namespace benchwatch::client
