#pragma once

#include <string>
#include <vector>

#include "core/base/process.h"

namespace benchwatch {

struct ProgramRun {
  Ending ending;
  double milliseconds = 0;
  std::string output;      // All of stdout if it was asked for, and otherwise its end.
  std::string error_tail;  // The end of stderr, which also goes to ours.
};

// Runs a program to its end, with nothing on stdin, and then kills whatever it left running. This
// process must have no other children. On SIGTERM it kills them all and ends. Throws Error if the
// program cannot start, or prints more than can be kept.
ProgramRun RunUserProgram(const std::vector<std::string>& arguments, bool keep_output);

}  // namespace benchwatch
