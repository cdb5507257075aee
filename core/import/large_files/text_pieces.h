#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "core/os/file_reader.h"

namespace benchwatch {

// Is called with each line of a file in turn, and returns whether a piece may end after it.
using CutRule = std::function<bool(std::string_view line)>;

// Keeps together the lines of a JSON value.
CutRule BetweenJsonValues();

// Keeps together the lines of a quoted cell. Lines count from 1.
CutRule BetweenCsvRows(std::size_t header_line);

// A user's text file, taken from the front in pieces of a few thousand lines. Calls throw
// InputError as those of FileReader do.
class TextPieces {
 public:
  explicit TextPieces(const std::string& path) : file_(path) {}

  // Returns the next piece without removing it. The view is valid until the next call.
  std::string_view Peek(const CutRule& may_cut);

  std::string Take(const CutRule& may_cut);

  // All that has not been taken.
  std::string TakeRest();

  // Whether the file ends with the piece that was last peeked at or taken.
  [[nodiscard]] bool was_last() const { return was_last_; }

 private:
  // Where the line that begins at `start` ends, with its line end.
  std::size_t EndOfLine(std::size_t start);

  FileReader file_;
  std::string text_;
  bool was_last_ = false;
};

}  // namespace benchwatch
