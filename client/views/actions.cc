#include "client/commands.h"
#include "client/common.h"
#include "core/json/view_json.h"
#include "core/report/terminal.h"
#include "core/rpc/daemon_client.h"

namespace benchwatch::client {
namespace {

ExitStatus ShowActions(const Settings& flags) {
  const int limit = flags.Integer("limit", 1, 10'000).value_or(100);
  const std::vector<Action> actions = DaemonClient(FindDaemon(flags)).ListActions(limit);
  if (flags.Has("json")) {
    PrintJson(Json::Array(actions, [](const Action& action) { return ToJson(action); }));
  } else {
    Print(actions.empty() ? "Nobody has decided anything yet.\n" : RenderActions(actions));
  }
  return ExitStatus::kFine;
}

}  // namespace

Command ActionsCommand() {
  return {.name = "actions",
          .summary = "List who acknowledged, accepted, muted, excluded or retired what, and why",
          .examples = {"benchwatch actions --limit 20"},
          .options = {{"--limit", "N", "Only the latest N (100)"}, JsonOption()},
          .run = ShowActions};
}

}  // namespace benchwatch::client
