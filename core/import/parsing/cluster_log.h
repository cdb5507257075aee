#pragma once

// Recovers what a program printed from the log that a cluster kept of it.

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace benchwatch {

// The lines that one process, pod or machine printed, which are together in ProgramOutput::text.
struct TaskOutput {
  std::string name;  // The launcher's label, such as "3" or "pod/worker-1/main". May be empty.
  std::size_t first_line = 1;
};

struct ProgramOutput {
  std::string text;                    // Every line ends in LF.
  std::vector<std::size_t> log_lines;  // For each line of `text`, its number in the log.
  std::vector<TaskOutput> tasks;       // In the order of `text`.
};

// Removes launchers' prefixes and libraries' debug messages from `log`, whose lines all end in LF.
// The lines of each task are brought together, and a row that a debug message cut in two is joined.
// Nothing if the log has neither prefixes nor debug messages.
std::optional<ProgramOutput> RecoverProgramOutput(std::string_view log);

}  // namespace benchwatch
