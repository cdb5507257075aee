#pragma once

#include "core/config/command_line.h"
#include "core/job/job_kind.h"

namespace benchwatch::client {

// Each command is defined in the file of its name, in the folder that the comment above it names.
Command RunCommand(const JobKinds& kinds);
// admin/
Command BackupCommand();
Command DoctorCommand();
Command HealthCommand();
Command HoldCommand();
Command InviteCommand();
Command NotifyCommand();
Command TokenCommand();
// commits/
Command BackfillCommand(const JobKinds& kinds);
Command BisectCommand(const JobKinds& kinds);
// decisions/
Command AcceptCommand();
Command AckCommand();
Command ExcludeCommand();
Command MaintenanceCommand();
Command MuteCommand();
Command PauseCommand();
Command RedateCommand();
Command ResumeCommand();
Command RetireCommand();
Command TriggerCommand();
// gates/
Command CheckCommand();
Command CompareCommand();
// housekeeping/
Command DeleteCommand();
Command ImportsCommand();
Command RenameCommand();
// local/
Command DemoCommand();
Command LocalCommand();
// qualify/
Command QualifyCommand();
// questions/
Command RankCommand();
Command ReportCommand();
// slurm/
Command SlurmCommand();
// upload/
Command ImportCommand();
Command SubmitCommand();
// views/
Command ActionsCommand();
Command DetectCommand();
Command ExportCommand();
Command FabricCommand();
Command HistoryCommand();
Command IncidentsCommand();
Command ShowCommand();
Command StatusCommand();

}  // namespace benchwatch::client
