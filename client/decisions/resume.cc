#include "client/commands.h"
#include "client/decisions/decide.h"
#include "client/selectors.h"

namespace benchwatch::client {

Command ResumeCommand() {
  return {.name = "resume",
          .summary = "End a pause",
          .examples = {"benchwatch resume '*'"},
          .options = WithHostsArgument(WithActionOptions({})),
          .run = [](const Settings& flags) {
            return Decide(flags, {.kind = ActionKind::kResume,
                                  .pattern = PatternFor(ReadRequiredSelector(flags))});
          }};
}

}  // namespace benchwatch::client
