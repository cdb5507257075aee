#include "client/commands.h"
#include "client/decisions/decide.h"

namespace benchwatch::client {

Command ResumeCommand() {
  return {.name = "resume",
          .summary = "End a pause",
          .examples = {"benchwatch resume '*'"},
          .options = WithActionOptions({HostsOption()}),
          .run = [](const Settings& flags) {
            return Decide(flags, {.kind = ActionKind::kResume, .pattern = ReadHosts(flags)});
          }};
}

}  // namespace benchwatch::client
