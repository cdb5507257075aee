#pragma once

#include <string>
#include <vector>

#include "jobs/command/kind.h"

namespace benchwatch::jobs::command {

// Reads the results of one run of a `command` job, within the limits that
// docs/guide/own-programs.md gives.
class CommandOutput {
 public:
  // Construct it just before the program starts. Files that are not written after that are ignored.
  explicit CommandOutput(const CommandSpec& spec);

  // Throws Error if the program has written more to its result files than will be read.
  void CheckSize() const;

  // The results in `printed` or in the result files, whichever the job reads. Throws InputError if
  // they cannot be read, and Error if they are over a limit.
  [[nodiscard]] std::vector<Measurement> Read(const std::string& printed) const;

 private:
  [[nodiscard]] std::vector<std::string> Files() const;
  [[nodiscard]] std::vector<std::string> WrittenFiles() const;
  [[nodiscard]] std::vector<Measurement> Parse(const std::string& printed) const;

  const CommandSpec& spec_;
  TextMap stamps_;  // Of the files that were there before the run.
};

}  // namespace benchwatch::jobs::command
