#include <string>

#include "client/commands.h"
#include "client/common.h"
#include "client/selectors.h"
#include "core/base/text.h"
#include "core/json/fabric_json.h"
#include "core/report/fabric_text.h"
#include "core/rpc/daemon_client.h"
#include "core/rpc/fabric_client.h"

namespace benchwatch::client {
namespace {

ExitStatus ShowFabric(const Settings& flags) {
  const FabricQuery query{.selector = ReadSelector(flags),
                          .group = Printable(flags.Text("group").value_or(""))};
  const Address daemon = FindDaemon(flags);
  const FabricView view = GetFabric(daemon, query);
  if (view.hosts == 0) WarnIfNothingMatches(DaemonClient(daemon), FilterFor(query.selector));
  flags.Has("json") ? PrintJson(ToJson(view)) : Print(RenderFabric(view, TerminalColumns()));
  return ExitStatus::kFine;
}

}  // namespace

Command FabricCommand() {
  return {
      .name = "fabric",
      .summary = "Show the links between machines as a matrix, or one machine's NICs and GPU links",
      .examples = {"benchwatch fabric", "benchwatch fabric --group r3",
                   "benchwatch fabric --host rig-07"},
      .options = WithSelectorOptions(
          {{"--group", "NAME", "Only the machines of this rack or switch"}, JsonOption()}),
      .run = ShowFabric};
}

}  // namespace benchwatch::client
