#include "client/results/commands.h"

namespace benchwatch {

std::vector<Command> ResultCommands() {
  return {SubmitCommand(), ImportCommand(), ExportCommand(), CompareCommand(), CheckCommand()};
}

}  // namespace benchwatch
