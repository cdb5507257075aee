#include "client/commands.h"
#include "client/common.h"
#include "client/decisions/decide.h"

namespace benchwatch::client {

Command ExcludeCommand() {
  std::vector<Option> options =
      WithFilterOptions(WithActionOptions({{"--undo", "", "Let the run count again"}}));
  options.insert(options.begin(), Required({"run", "RUN", "As `benchwatch history` lists it"}));
  return {.name = "exclude",
          .summary = "Make a bad run count for nothing; it stays stored",
          .examples = {"benchwatch exclude 3f9a61c07e --host rig-07 --why 'a backup was running'",
                       "benchwatch exclude 3f9a61c07e --series 41 --undo"},
          .options = options,
          .run = [](const Settings& flags) {
            return Decide(flags,
                          {.kind = flags.Has("undo") ? ActionKind::kInclude : ActionKind::kExclude,
                           .filter = ReadFilter(flags),
                           .run = flags.Text("run").value_or("")});
          }};
}

}  // namespace benchwatch::client
