#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/base/error.h"
#include "core/os/process.h"

namespace benchwatch::jobs {

// The most output of one run that is read for results, from stdout or from files.
inline constexpr std::size_t kMostOutputBytes = 64U << 20U;

struct ProgramRun {
  Ending ending;
  double milliseconds = 0;
  std::string output;           // All of stdout if it was asked for, and otherwise its end.
  std::string error_tail;       // The end of stderr, which also goes to ours.
  std::optional<Error> excess;  // Set if the program gave too much output, which ended it.
};

// Runs a program to its end, with nothing on stdin, and then kills whatever it left running. This
// process must have no other children, and its other threads must block SIGTERM. On SIGTERM it
// kills them all and ends. `check_files` is called a few times a second, and throws Error to end a
// program that has written too much. Throws Error if the program cannot start.
ProgramRun RunUserProgram(const std::vector<std::string>& arguments, bool keep_output,
                          const std::function<void()>& check_files = {});

}  // namespace benchwatch::jobs
