#include "client/commands.h"
#include "client/decisions/decide.h"
#include "client/selectors.h"

namespace benchwatch::client {

Command TriggerCommand() {
  return {.name = "trigger",
          .summary = "Have agents run their jobs as soon as the devices are idle",
          .examples = {"benchwatch trigger rig-07", "benchwatch trigger '*' --job 'gemm-*'"},
          .options = WithHostsArgument(
              WithActionOptions({{"--job", "PATTERN", "Only the jobs with such a name"}})),
          .run = [](const Settings& flags) {
            return Decide(flags, {.kind = ActionKind::kTrigger,
                                  .pattern = PatternFor(ReadRequiredSelector(flags)),
                                  .job = flags.Text("job").value_or("")});
          }};
}

}  // namespace benchwatch::client
