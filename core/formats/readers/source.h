#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/base/text.h"
#include "core/formats/readers/spellings.h"
#include "core/formats/result_file.h"

namespace benchwatch {

// One file while it is being read: its text without colour codes, the line that the reader has
// come to, and the results so far.
class Source {
 public:
  // `text` begins at `first_line` of the file. Throws InputError if there are too many lines.
  Source(std::string_view text, std::string name, const ReadingSettings& settings,
         std::size_t first_line = 1);
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const ReadingSettings& settings() const { return settings_; }
  // Every line ends in LF.
  [[nodiscard]] std::string_view text() const { return text_; }
  [[nodiscard]] bool Mentions(std::string_view words) const;
  // Whether a line begins with `words`, after any blanks.
  [[nodiscard]] bool HasLine(std::string_view words) const;

  // The user's name for the benchmark, or else the file's without its extension.
  [[nodiscard]] std::string DefaultBenchmark() const;

  // Moves to the next line that is not blank, and gives it trimmed. Nothing at the end.
  std::optional<std::string_view> NextLine();
  // Lines count from 1. NextLine goes on after `line`.
  void MoveTo(std::size_t line) { line_ = line; }
  [[nodiscard]] std::size_t line() const { return line_; }
  [[nodiscard]] std::size_t LineAt(std::size_t offset) const;

  // These speak of the current line.
  [[nodiscard]] std::string Place() const;
  [[nodiscard]] InputError Mistake(Problem problem) const;
  [[nodiscard]] InputError Damaged(std::string cause) const;  // For what a program wrote.
  void Warn(Problem problem) const;
  // A number as a program prints it. Throws InputError for anything else.
  [[nodiscard]] double Number(std::string_view text) const;
  // The reference holds until the next call.
  Measurement& Add(Measurement measurement);

  std::vector<ReadResult>& results() { return results_; }

 private:
  std::string text_;
  std::string name_;
  const ReadingSettings& settings_;
  std::vector<std::size_t> starts_;  // Of each line, and then the end of the text.
  std::size_t lines_before_;         // In the file, before the text.
  std::size_t line_ = 0;
  std::size_t result_bytes_ = 0;
  std::vector<ReadResult> results_;
};

std::vector<std::string> Words(std::string_view line);

// The trimmed pieces between the separators, also the empty ones.
std::vector<std::string> Cells(std::string_view line, char separator);

// What follows `start` in `line`, trimmed. Nothing if the line begins otherwise.
std::optional<std::string> After(std::string_view line, std::string_view start);

// Sets `name` unless `value` is empty.
void SetIfKnown(TextMap& map, const std::string& name, std::string_view value);

}  // namespace benchwatch
