#include "core/import/large_files/text_pieces.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/import/parsing/json_values.h"

namespace benchwatch {
namespace {

constexpr std::size_t kPieceBytes = 256U << 10U;
constexpr std::size_t kPieceLines = 4096;

// How many more brackets `line` opens than it closes, outside of strings.
std::int64_t OpenedBrackets(std::string_view line) {
  std::int64_t opened = 0;
  bool quoted = false;
  for (std::size_t at = 0; at < line.size(); ++at) {
    const char c = line[at];
    if (c == '"') quoted = !quoted;
    if (quoted && c == '\\') ++at;
    if (!quoted && (c == '{' || c == '[')) ++opened;
    if (!quoted && (c == '}' || c == ']')) --opened;
  }
  return opened;
}

}  // namespace

CutRule BetweenJsonValues() {
  return [depth = std::int64_t{0}](std::string_view line) mutable {
    line = Trim(line);
    if (depth > 0 || line == "[" || BeginsJson(line)) {
      depth = std::max<std::int64_t>(0, depth + OpenedBrackets(line));
    }
    return depth == 0;
  };
}

CutRule BetweenCsvRows(std::size_t header_line) {
  return [header_line, number = std::size_t{0}, quoted = false](std::string_view line) mutable {
    if (++number < header_line) return false;
    if (std::ranges::count(line, '"') % 2 != 0) quoted = !quoted;
    return !quoted;
  };
}

std::size_t TextPieces::EndOfLine(std::size_t start) {
  const auto is_line_end = [](char c) { return c == '\n' || c == '\r'; };
  std::size_t end = start;
  // The character after the line end must be known too, for a CRLF and for the end of the file.
  do {
    end = std::ranges::find_if(std::string_view(text_).substr(end), is_line_end) - text_.data();
  } while (end + 2 >= text_.size() && file_.ReadText(text_));
  return std::min(text_.size(), end + (text_.compare(end, 2, "\r\n") == 0 ? 2 : 1));
}

std::string_view TextPieces::Peek(const CutRule& may_cut) {
  std::size_t size = 0;
  for (std::size_t lines = 1;; ++lines) {
    const std::size_t start = std::exchange(size, EndOfLine(size));
    const bool at_boundary = may_cut(std::string_view(text_).substr(start, size - start));
    was_last_ = size == text_.size();
    if (was_last_ || (at_boundary && (size >= kPieceBytes || lines >= kPieceLines))) break;
  }
  return std::string_view(text_).substr(0, size);
}

std::string TextPieces::Take(const CutRule& may_cut) {
  std::string piece(Peek(may_cut));
  text_.erase(0, piece.size());
  return piece;
}

std::string TextPieces::TakeRest() {
  while (file_.ReadText(text_)) {
  }
  return std::exchange(text_, "");
}

}  // namespace benchwatch
