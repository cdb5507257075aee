#include "client/results/commands.h"

namespace benchwatch {

std::vector<Command> ResultCommands() { return {SubmitCommand(), ExportCommand()}; }

}  // namespace benchwatch
