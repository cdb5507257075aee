#include "client/commands.h"
#include "client/decisions/decide.h"
#include "client/selectors.h"
#include "core/base/clock.h"

namespace benchwatch::client {

Command PauseCommand() {
  return {.name = "pause",
          .summary = "Stop agents from measuring for a while",
          .examples = {"benchwatch pause 'rack3-*' --for 6h --why 'paper deadline'",
                       "benchwatch pause --label pool=training --model H100"},
          .options = WithHostsArgument(WithActionOptions({{"--for", "TIME", "How long (1d)"}})),
          .run = [](const Settings& flags) {
            const Duration duration =
                flags.Time("for", std::chrono::seconds(1)).value_or(std::chrono::days(1));
            return Decide(flags, {.kind = ActionKind::kPause,
                                  .pattern = PatternFor(ReadRequiredSelector(flags)),
                                  .expires = SystemClock().Now() + duration});
          }};
}

}  // namespace benchwatch::client
