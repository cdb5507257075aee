#pragma once

// Reads result files of every format that docs/importing.md lists, telling them by their content.

#include <functional>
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

using TakeResults = std::function<void(const std::string& path, std::vector<ReadResult>)>;

// Gives `take` the results of each file among `paths` and in the folders among them, the latter in
// the order of their names. Prints the error of a bad file, goes on, and returns the most urgent
// status. Within a folder, files that are no result files only get a warning. What `take` throws
// is not caught.
ExitStatus ForEachResultFile(const std::vector<std::string>& paths, const ReadingSettings& settings,
                             const TakeResults& take);

// The same, and adds the paths that were bad to `bad`.
ExitStatus ForEachResultFile(const std::vector<std::string>& paths, const ReadingSettings& settings,
                             const TakeResults& take, std::vector<std::string>& bad);

// Receives the results of one file after another.
class ResultSink {
 public:
  virtual ~ResultSink() = default;

  // The next result of the file that is being read.
  virtual void Add(ReadResult result) = 0;
  // The file has been read to its end, and is good.
  virtual void KeepFile(const std::string& path) = 0;
  // The file is bad, so the results that were added since the last file must be dropped.
  virtual void DropFile(const std::string& path) = 0;
};

// As ForEachResultFile, but through StreamResultFile, so that files may be larger than the memory.
// A StoreError is no fault of a file, and is not caught.
ExitStatus StreamResultFiles(const std::vector<std::string>& paths, const ReadingSettings& settings,
                             ResultSink& sink);

// The file at `path`, if it was met in a folder: no results, and no error, if it is no result file.
// `unknown` then gets the path, unless the file plainly belongs to a result file beside it.
std::vector<ReadResult> ReadFoundFile(const std::string& path, const ReadingSettings& settings,
                                      std::vector<std::string>& unknown);

}  // namespace benchwatch
