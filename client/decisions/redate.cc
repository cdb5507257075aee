#include "client/commands.h"
#include "client/common.h"
#include "client/decisions/decide.h"

namespace benchwatch::client {

Command RedateCommand() {
  return {.name = "redate",
          .summary = "Move runs that are dated in the future back to when they arrived",
          .examples = {"benchwatch redate --series 41",
                       "benchwatch redate --host rig-07 --why 'its clock was a year ahead'"},
          .options = WithFilterOptions(WithActionOptions({})),
          .run = [](const Settings& flags) {
            return Decide(flags, {.kind = ActionKind::kRedate, .filter = ReadFilter(flags)});
          }};
}

}  // namespace benchwatch::client
