#include "client/admin/local_agent.h"
#include "client/commands.h"
#include "client/common.h"

namespace benchwatch::client {
namespace {

ExitStatus Hold(const Settings& flags) {
  if (flags.Has("release") && flags.Has("for"))
    Complain(flags.Mistake("for", {"this has no effect, because --release ends a hold at once"}));
  AskLocalAgent(flags,
                {flags.Has("release") ? NodeRequest::Kind::kRelease : NodeRequest::Kind::kHold,
                 flags.Text("name").value_or(""),
                 flags.Time("for", std::chrono::seconds(1)).value_or(std::chrono::days(1))});
  return ExitStatus::kFine;
}

}  // namespace

Command HoldCommand() {
  return {
      .name = "hold",
      .summary = "Stop this machine's agent from measuring, with no daemon; returns once it has",
      .examples = {"benchwatch hold job-4711 --for 6h", "benchwatch hold job-4711 --release"},
      .options = {Required({"name", "NAME", "Holds count separately"}),
                  {"--for", "TIME", "When it expires by itself (1d)"},
                  {"--release", "", "End it, and let overdue work start at once"},
                  AgentSocketOption()},
      .run = Hold};
}

}  // namespace benchwatch::client
