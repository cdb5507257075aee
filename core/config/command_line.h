#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/base/error.h"
#include "core/config/settings.h"

namespace benchwatch {

struct Option {
  // "--state-dir" is read back as the setting "state_dir". A name without dashes is positional.
  std::string name;
  std::string value;  // What the help calls its value, such as "DIR". Empty for a switch.
  std::string help;   // Without one, the option is not listed.
  bool required = false;
  bool repeats = false;
};

// A program or one of its subcommands.
struct Command {
  std::string name;
  std::string summary;
  std::vector<std::string> examples;
  std::vector<Option> options;
  std::vector<Command> subcommands;
  // Gets this command's options and those of its parents. Empty if a subcommand must be given.
  std::function<ExitStatus(const Settings&)> run;
  std::string group;  // The heading under which its parent's help lists it.
};

// Commands that serve one task.
struct CommandGroup {
  std::string heading;
  std::vector<Command> commands;
};

// The commands of all `groups`, each with its heading.
std::vector<Command> Grouped(std::vector<CommandGroup> groups);

// Does all the work of a `main`: parses, runs the chosen command, prints any error once, and
// returns the exit status.
int RunProgram(const Command& program, int argc, char** argv);

}  // namespace benchwatch
