#pragma once

#include <vector>

#include "core/config/command_line.h"

namespace benchwatch::client {

// The commands that run a fleet, in the order of the help.
std::vector<Command> AdminCommands();

// Each is defined in the file of its name; resume and trigger are with pause.
Command BackupCommand();
Command DoctorCommand();
Command HealthCommand();
Command HoldCommand();
Command InviteCommand();
Command NotifyCommand();
Command PauseCommand();
Command ResumeCommand();
Command TokenCommand();
Command TriggerCommand();

}  // namespace benchwatch::client
