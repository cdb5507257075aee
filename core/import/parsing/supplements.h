#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/import/result_file.h"

namespace benchwatch {

// What a reader knows of a result beyond the fields that make its id.
//
// An id is a digest of a result and of the others in its file. Importing a file again after an
// upgrade adds nothing only while those digests stay the same. So whatever a reader learns to read
// from files that it already took goes here, and is given to the result once it has its id.
struct Supplement {
  std::size_t line = 0;                        // Where the result is in the program's output.
  std::size_t invocation = 0;                  // Counts the starts of the program in the file.
  std::string task;                            // The launcher's label for the process, if any.
  bool is_extra = false;                       // The result has no part in the others' ids.
  std::shared_ptr<const TextMap> environment;  // May be null.
  TextMap params;
  std::optional<Outcome> outcome;
  std::string detail;  // Replaces the result's own, unless it is empty.
};

// Gives each of `results` the supplement at the same position.
void ApplySupplements(const std::vector<Supplement>& supplements, std::vector<ReadResult>& results);

// Where several tasks of a log report the same series, gives each task's results the param "task".
// Warns of that, and of machines that still share a series. In a pool it does neither.
void SeparateTasks(const std::vector<Supplement>& supplements, std::vector<ReadResult>& results,
                   const ReadingSettings& settings);

// Keeps apart the runs that another tool left in one file, all of which have one name so far. A run
// that repeats a series of the run before it gets "-2", "-3" and so on after its name.
void SeparateRuns(const std::vector<Supplement>& supplements, std::vector<ReadResult>& results);

}  // namespace benchwatch
