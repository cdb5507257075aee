#include "client/commands.h"
#include "client/decisions/decide.h"
#include "client/selectors.h"

namespace benchwatch::client {

Command RetireCommand() {
  return {
      .name = "retire",
      .summary = "Stop expecting hosts or cards; their history stays",
      .examples = {"benchwatch retire rig-07 --why sold",
                   "benchwatch retire rig-07 --device GPU-5c1f", "benchwatch retire 'old[01-12]'",
                   "benchwatch retire --label rack=r3 --model V100   # only those cards"},
      .options = WithHostsArgument(
          WithActionOptions({{"--device", "ID", "Only this card, by the start of its id"}})),
      .run = [](const Settings& flags) {
        return Decide(flags, {.kind = ActionKind::kRetire,
                              .filter = FilterFor(ReadRequiredSelector(flags)),
                              .device = flags.Text("device").value_or("")});
      }};
}

}  // namespace benchwatch::client
