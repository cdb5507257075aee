#include "client/commands.h"
#include "client/common.h"
#include "client/decide.h"

namespace benchwatch::client {
namespace {

ExitStatus Exclude(const Settings& flags) {
  return Decide(flags, {.kind = flags.Has("undo") ? ActionKind::kInclude : ActionKind::kExclude,
                        .filter = ReadFilter(flags),
                        .run = flags.Text("run").value_or("")});
}

}  // namespace

Command ExcludeCommand() {
  std::vector<Option> options =
      WithFilterOptions(WithActionOptions({{"--undo", "", "Let the run count again"}}));
  options.insert(options.begin(), {.name = "run",
                                   .value = "RUN",
                                   .help = "As `benchwatch history` lists it",
                                   .required = true});
  return {.name = "exclude",
          .summary = "Make a bad run count for nothing; it stays stored",
          .examples = {"benchwatch exclude 3f9a61c07e --host rig-07 --why 'a backup was running'",
                       "benchwatch exclude 3f9a61c07e --series 41 --undo"},
          .options = options,
          .run = Exclude};
}

}  // namespace benchwatch::client
