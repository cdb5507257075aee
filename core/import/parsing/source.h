#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/base/text.h"
#include "core/import/parsing/cluster_log.h"
#include "core/import/parsing/dates_and_numbers.h"
#include "core/import/parsing/supplements.h"
#include "core/import/result_file.h"

namespace benchwatch {

// A part of a program's output is not as the program writes it.
class DamagedOutputError : public InputError {
 public:
  using InputError::InputError;
};

// One file while it is being read: its text without colour codes, launchers' prefixes and debug
// messages, the line that the reader has come to, and the results so far.
class Source {
 public:
  // The cells of a table may look like prefixes and debug messages, which only its header shows.
  enum class Content { kAnything, kPieceOfTable };

  // `text` begins at `first_line` of the file. Throws InputError if there are too many lines.
  Source(std::string_view text, std::string name, const ReadingSettings& settings,
         std::size_t first_line = 1, Content content = Content::kAnything);
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const ReadingSettings& settings() const { return settings_; }
  // Every line ends in LF.
  [[nodiscard]] std::string_view text() const { return text_; }
  // Whether prefixes or debug messages were removed.
  [[nodiscard]] bool is_cluster_log() const { return !log_lines_.empty(); }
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

  // These refer to the current line.
  [[nodiscard]] std::string Place() const;
  [[nodiscard]] InputError Mistake(Problem problem) const;
  [[nodiscard]] DamagedOutputError Damaged(std::string cause) const;
  void Warn(Problem problem) const;
  // Whether this is the file's last line and has no line end, so that its last figure may be cut.
  [[nodiscard]] bool MayBeCutOff() const;
  // A number as a program prints it. Throws InputError for anything else.
  [[nodiscard]] double Number(std::string_view text) const;
  // The reference holds until the next call.
  Measurement& Add(Measurement measurement);

  // Calls `read`. If that throws DamagedOutputError, what it added is taken back, the user is
  // warned that a row is left out, and the answer is false.
  bool TryRow(const std::function<void()>& read);
  // Warns that the current line is left out.
  void LeaveOut(const std::string& cause);
  // Warns that the output stops too early.
  void WarnOfEarlyEnd(std::string cause) const;

  // These change no result's id; Supplement says why that matters.
  //
  // Adds a result that has no part in the ids of the others.
  Measurement& AddExtra(Measurement measurement);
  // Gives the results from position `first` on the outcome kWrong.
  void MarkWrong(std::size_t first, std::string_view detail);
  // Sets a value in the environment of the results that are added from now on. An empty value
  // removes it.
  void SetEnvironment(const std::string& name, std::string_view value);
  void ClearEnvironment() { facts_.reset(); }
  // Says that the program was started again, so that the results from now on may be another run.
  void BeginInvocation() { ++invocation_; }
  // Gives the results from position `first` on the param "occurrence" where they repeat a series,
  // with a warning. For a tool that runs each benchmark once, they are benchmarks of the same name.
  void NumberRepeatedNames(std::size_t first);

  std::vector<ReadResult>& results() { return results_; }
  // One for each result.
  std::vector<Supplement>& supplements() { return supplements_; }

 private:
  void IndexLines();
  [[nodiscard]] std::size_t LineInFile() const;

  std::string text_;
  std::string name_;
  const ReadingSettings& settings_;
  std::vector<std::size_t> starts_;  // The offset of each line, and then of the text's end.
  std::size_t lines_before_;         // The number of the file's lines before the text.
  std::size_t line_ = 0;
  std::size_t result_bytes_ = 0;
  std::vector<ReadResult> results_;
  std::vector<Supplement> supplements_;
  std::vector<std::size_t> log_lines_;  // Empty if the lines have their numbers in the file.
  std::vector<TaskOutput> tasks_;
  std::size_t unterminated_line_ = 0;  // The last line's number if it has no line end, or 0.
  std::shared_ptr<const TextMap> facts_;
  std::size_t invocation_ = 0;
  int rows_left_out_ = 0;
};

std::vector<std::string> Words(std::string_view line);

// The trimmed pieces between the separators, also the empty ones.
std::vector<std::string> Cells(std::string_view line, char separator);

// What follows `start` in `line`, trimmed. Nothing if the line begins otherwise.
std::optional<std::string> After(std::string_view line, std::string_view start);

// Makes a line of a program's output printable and short enough for a result's detail.
std::string AsDetail(std::string_view text);

// Sets `name` unless `value` is empty.
void SetIfKnown(TextMap& map, const std::string& name, std::string_view value);

}  // namespace benchwatch
