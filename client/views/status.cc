#include "client/commands.h"
#include "client/common.h"
#include "core/json/view_json.h"
#include "core/report/terminal.h"
#include "core/rpc/daemon_client.h"

namespace benchwatch::client {
namespace {

ExitStatus ShowStatus(const Settings& flags) {
  const SeriesFilter filter = ReadFilter(flags);
  const int limit = flags.Integer("limit", 1, 10'000).value_or(100);
  const DaemonClient daemon(FindDaemon(flags));
  const Status status = daemon.GetStatus(filter, limit);
  if (status.latest.matching == 0) WarnIfNothingMatches(daemon, filter);
  flags.Has("json") ? PrintJson(ToJson(status)) : Print(RenderStatus(status));
  return ExitStatus::kFine;
}

}  // namespace

Command StatusCommand() {
  return {.name = "status",
          .summary = "Show hosts, open incidents and the last result of each series",
          .examples = {"benchwatch status", "benchwatch status gemm --host rig-07 --json"},
          .options = WithFilterOptions(
              {{"--limit", "N", "Most hosts, and most series, to list (100)"}, JsonOption()}),
          .run = ShowStatus};
}

}  // namespace benchwatch::client
