#pragma once

#include "core/base/command_line.h"

namespace benchwatch {

// Each is defined in the file of its name.
Command DemoCommand();
Command HistoryCommand();
Command IncidentsCommand();
Command LocalCommand();
Command RunCommand();
Command StatusCommand();

}  // namespace benchwatch
