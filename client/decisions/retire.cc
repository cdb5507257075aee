#include "client/commands.h"
#include "client/common.h"
#include "client/decisions/decide.h"

namespace benchwatch::client {

Command RetireCommand() {
  return {
      .name = "retire",
      .summary = "Stop expecting a host or a card; its history stays",
      .examples = {"benchwatch retire rig-07 --why sold",
                   "benchwatch retire rig-07 --device GPU-5c1f"},
      .options = WithActionOptions({Required({"host", "HOST", "Its name"}),
                                    {"--device", "ID", "Only this card, by the start of its id"}}),
      .run = [](const Settings& flags) {
        return Decide(flags, {.kind = ActionKind::kRetire,
                              .filter = {.host = flags.Text("host").value_or("")},
                              .device = flags.Text("device").value_or("")});
      }};
}

}  // namespace benchwatch::client
