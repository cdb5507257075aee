#include "client/commands.h"
#include "client/decisions/decide.h"

namespace benchwatch::client {

Command AckCommand() {
  return {.name = "ack",
          .summary = "Say that somebody is looking at an incident",
          .examples = {"benchwatch ack 12 --why 'reseating the card tomorrow'"},
          .options = WithActionOptions({IncidentOption()}),
          .run = [](const Settings& flags) {
            return Decide(flags,
                          {.kind = ActionKind::kAcknowledge, .incident = ReadIncident(flags)});
          }};
}

}  // namespace benchwatch::client
