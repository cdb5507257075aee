#pragma once

// Reads the files that a command names, and the files in the folders that it names, in name order.
// A bad file's error is printed and the walk goes on; the most urgent status is returned. In a
// folder, a file of no known format only gets a warning.

#include <functional>
#include <string>
#include <vector>

#include "core/import/result_file.h"

namespace benchwatch {

using TakeResults = std::function<void(const std::string& path, std::vector<ReadResult>)>;

// Gives `take` the results of each good file, and adds the paths of bad files to `bad`. What `take`
// throws is not caught.
ExitStatus ForEachResultFile(const std::vector<std::string>& paths, const ReadingSettings& settings,
                             const TakeResults& take, std::vector<std::string>* bad = nullptr);

// Receives the results of one file after another.
class ResultSink {
 public:
  virtual ~ResultSink() = default;

  virtual void Add(ReadResult result) = 0;
  // One of these ends each file. After DropFile, the file's results must be discarded.
  virtual void KeepFile(const std::string& path) = 0;
  virtual void DropFile(const std::string& path) = 0;
};

// Reads with StreamResultFile, so that files may be larger than memory. A StoreError is not caught.
ExitStatus StreamResultFiles(const std::vector<std::string>& paths, const ReadingSettings& settings,
                             ResultSink& sink);

// Reads a file that was found in a folder. If it is not a result file, there are no results and its
// path is added to `unknown`, unless it belongs to a result file beside it.
std::vector<ReadResult> ReadFoundFile(const std::string& path, const ReadingSettings& settings,
                                      std::vector<std::string>& unknown);

}  // namespace benchwatch
