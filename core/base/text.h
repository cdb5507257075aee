#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace benchwatch {

std::string_view Trim(std::string_view text);
std::string Lower(std::string_view text);
std::string Join(const std::vector<std::string>& parts, std::string_view separator);

// The non-empty pieces between any of the characters in `separators`.
std::vector<std::string> Split(std::string_view text, std::string_view separators);

// Every line, also the empty ones, without its LF, CRLF or CR.
std::vector<std::string_view> Lines(std::string_view text);

// These return nothing unless all of `text` is a number. They refuse infinities and NaN.
std::optional<std::int64_t> ParseInteger(std::string_view text);
std::optional<double> ParseNumber(std::string_view text);

// Formats a count with its noun: "1 run", "2 runs".
std::string Count(std::int64_t count, std::string_view noun);

// The name of an enumerator that is numbered from 1, or "unknown".
template <typename Enum, typename Names>
std::string_view NameOf(Enum value, const Names& names) {
  const auto position = static_cast<std::size_t>(value) - 1;
  return position < names.size() ? names[position] : "unknown";
}

// A line that a POSIX shell splits into exactly `words`, and in which it expands nothing.
std::string ShellLine(const std::vector<std::string>& words);

bool IsUtf8(std::string_view text);

// `text` as one line of valid UTF-8 that cannot control a terminal: control characters and stray
// bytes become escapes, apart from those in `kept`.
std::string Printable(std::string_view text, std::string_view kept = "");

// How many columns of a terminal printable `text` takes.
std::size_t Width(std::string_view text);

// The longest start of valid UTF-8 `text` that is whole characters and at most `most` bytes.
std::string_view Utf8Prefix(std::string_view text, std::size_t most);

// Valid UTF-8 `text` in at most `most` bytes, ending with "..." if it was cut.
std::string Shortened(std::string_view text, std::size_t most);

// The remedy for a `word` that is none of `choices`: the nearest one, or else all of them.
std::string Suggest(std::string_view word, const std::vector<std::string>& choices);

}  // namespace benchwatch
