#include "client/commands.h"
#include "jobs/kinds.h"

int main(int argc, char** argv) {
  using namespace benchwatch;
  using namespace benchwatch::client;
  // The help lists the commands in this order.
  const std::vector<Command> commands = Grouped({
      {"Get started",
       {
           DemoCommand(),
           LocalCommand(),
           DoctorCommand(),
       }},
      {"Measure a machine",
       {
           RunCommand(jobs::BuiltInKinds()),
           QualifyCommand(),
       }},
      {"See what is wrong",
       {
           StatusCommand(),
           IncidentsCommand(),
           ShowCommand(),
           HistoryCommand(),
           FabricCommand(),
           RankCommand(),
           ReportCommand(),
       }},
      {"Answer an incident",
       {
           AckCommand(),
           AcceptCommand(),
           MuteCommand(),
           ExcludeCommand(),
           RedateCommand(),
           ActionsCommand(),
       }},
      {"Compare and gate changes",
       {
           CompareCommand(),
           CheckCommand(),
           BisectCommand(jobs::BuiltInKinds()),
           BackfillCommand(jobs::BuiltInKinds()),
           DetectCommand(),
       }},
      {"Move results in and out",
       {
           SubmitCommand(),
           ImportCommand(),
           ExportCommand(),
       }},
      {"Housekeeping",
       {
           RenameCommand(),
           ImportsCommand(),
           DeleteCommand(),
       }},
      {"Run a fleet",
       {
           MaintenanceCommand(),
           PauseCommand(),
           ResumeCommand(),
           TriggerCommand(),
           RetireCommand(),
       }},
      {"Share a machine",
       {
           HoldCommand(),
           HealthCommand(),
           SlurmCommand(),
       }},
      {"Look after the daemon",
       {
           InviteCommand(),
           TokenCommand(),
           NotifyCommand(),
           BackupCommand(),
       }},
  });
  return RunProgram(
      {.name = "benchwatch",
       .summary = "Watches GPU machines for lost speed and wrong answers.",
       .examples = {"benchwatch demo      # see a slowdown caught, in about a minute",
                    "benchwatch run       # measure this machine once",
                    "benchwatch qualify   # check a new or repaired machine, and give a verdict",
                    "benchwatch local     # keep watching it; then, in another terminal:",
                    "benchwatch status"},
       .options = {{"--server", "ADDRESS",
                    "The daemon: HOST:PORT, unix:PATH or a list A,B (BENCHWATCH_SERVER, or this "
                    "machine's)"},
                   {"--token-file", "FILE",
                    "For a daemon on TCP (BENCHWATCH_TOKEN has the token itself)"},
                   {"--authority", "FILE",
                    "Who signs its certificate (BENCHWATCH_AUTHORITY, as a file or text)"}},
       .subcommands = commands},
      argc, argv);
}
