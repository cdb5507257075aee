#pragma once

// Reads one result file of any format, which is recognised by its content. The steps are:
//   parsing/source.h       removes colour codes, launchers' prefixes and debug messages
//   formats.h              finds the reader, in readers/, that turns the text into results
//   completion.h           adds what the flags say, and checks each result
//   content_id.h           gives each result its id
//   parsing/supplements.h  adds what must not change the ids, and separates runs and tasks
// file_walk.h does this for many files, and large_files/ for a file that does not fit in memory.

#include <string>
#include <string_view>
#include <vector>

#include "core/import/reading_settings.h"
#include "core/model/measurement.h"

namespace benchwatch {

struct ReadResult {
  Measurement measurement;
  std::string place;  // "nightly.jsonl:12"
};

// The text is in no format that we read, as opposed to being a damaged result file.
class UnknownFormatError : public InputError {
 public:
  using InputError::InputError;
};

// The results in `text`, in its order, each with an id and fit to be stored. `name` is the file's
// path. Throws InputError for the first thing that is wrong, or if there is no result at all.
std::vector<ReadResult> ParseResults(std::string_view text, const std::string& name,
                                     const ReadingSettings& settings = {});

// The same for a file. "-" is standard input.
std::vector<ReadResult> ReadResultFile(const std::string& path,
                                       const ReadingSettings& settings = {});

}  // namespace benchwatch
