#include "client/admin/commands.h"

namespace benchwatch::client {

std::vector<Command> AdminCommands() {
  return {PauseCommand(),  ResumeCommand(), TriggerCommand(), InviteCommand(), TokenCommand(),
          NotifyCommand(), BackupCommand(), HealthCommand(),  HoldCommand(),   DoctorCommand()};
}

}  // namespace benchwatch::client
