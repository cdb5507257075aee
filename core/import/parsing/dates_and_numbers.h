#pragma once

// Dates and numbers as people and spreadsheets write them.

#include <optional>
#include <string>
#include <string_view>

#include "core/import/reading_settings.h"

namespace benchwatch {

// The order that `text` can only be in, as with 25/03/2026. One such date settles its whole file.
std::optional<DateOrder> EvidentDateOrder(std::string_view text);

// Reads ISO 8601, dates with slashes, dots or month names, Unix time, and a spreadsheet's count of
// days. Without a zone the time is UTC. Throws InputError, blaming `place`, for anything else, and
// for a date that could be either of two unless `order` says which.
TimePoint ReadSpelledTime(std::string_view text, std::optional<DateOrder> order,
                          std::string_view place);

// A number, with any unit that followed it.
struct Figure {
  double value = 0;
  std::string unit;
};

// The decimal mark that `text` can only have, as with 12,5 or 1,234.5.
std::optional<char> EvidentDecimalMark(std::string_view text);

// Reads a number that may have grouped digits. Throws InputError, blaming `place`, for anything
// else, and for 1,234 unless `mark` says what its comma is.
Figure ReadSpelledFigure(std::string_view text, std::optional<char> mark, std::string_view place);

// The start of `text`, in quotes, for an error message.
std::string Quote(std::string_view text);

}  // namespace benchwatch
