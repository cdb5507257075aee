#include "client/commands.h"

int main(int argc, char** argv) {
  using namespace benchwatch;
  return RunProgram(
      {.name = "benchwatch",
       .summary = "Watches GPU machines for lost speed and wrong answers.",
       .examples = {"benchwatch demo      # see a slowdown caught, in about a minute",
                    "benchwatch run       # measure this machine once",
                    "benchwatch local     # keep watching it; then, in another terminal:",
                    "benchwatch status"},
       .options = {{"--server", "unix:PATH",
                    "The daemon (BENCHWATCH_SERVER, or else the one on this machine)"}},
       .subcommands = {DemoCommand(), RunCommand(), LocalCommand(), StatusCommand(),
                       HistoryCommand(), IncidentsCommand(), SubmitCommand(), ExportCommand()}},
      argc, argv);
}
