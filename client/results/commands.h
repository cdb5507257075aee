#pragma once

#include <vector>

#include "core/config/command_line.h"

namespace benchwatch::client {

// The commands that read or write result files, in the order of the help.
std::vector<Command> ResultCommands();

// Each is defined in the file of its name.
Command CheckCommand();
Command CompareCommand();
Command ExportCommand();
Command ImportCommand();
Command SubmitCommand();

}  // namespace benchwatch::client
