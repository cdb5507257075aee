#pragma once

#include "core/config/command_line.h"
#include "core/job/job_kind.h"

namespace benchwatch::client {

// Each is defined in the file of its name.
Command AcceptCommand();
Command AckCommand();
Command ActionsCommand();
Command DemoCommand();
Command DetectCommand();
Command ExcludeCommand();
Command HistoryCommand();
Command IncidentsCommand();
Command LocalCommand();
Command MuteCommand();
Command RedateCommand();
Command RetireCommand();
Command RunCommand(const JobKinds& kinds);
Command ShowCommand();
Command StatusCommand();

}  // namespace benchwatch::client
