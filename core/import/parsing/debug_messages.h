#pragma once

// The messages that NCCL, RCCL, UCX, MPI, HIP, Slurm and the like print into a benchmark's output.

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace benchwatch {

struct LogLine {
  std::string text;
  std::size_t number = 0;
};

// A quick test. If it is false, RemoveDebugMessages would change nothing.
bool MayHaveDebugMessages(std::string_view log);

// Removes the messages from the lines of one task. A line that a message cut in two is joined at
// its first part, and the lines that become empty stay, so that the others keep their positions.
// Where it is unclear where a figure ends and a message begins, the figure becomes "?".
void RemoveDebugMessages(std::vector<LogLine>& lines);

// Whether `line` names a column "value". The cells under it are the user's text, which may look
// like a prefix or quote a debug message.
bool IsResultCsvHeader(std::string_view line);

}  // namespace benchwatch
