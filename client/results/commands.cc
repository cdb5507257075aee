#include "client/results/commands.h"

namespace benchwatch::client {

std::vector<Command> ResultCommands() {
  return {SubmitCommand(), ImportCommand(), ExportCommand(), CompareCommand(), CheckCommand()};
}

}  // namespace benchwatch::client
