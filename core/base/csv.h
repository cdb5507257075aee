#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace benchwatch {

struct CsvRow {
  std::size_t line = 0;
  std::vector<std::string> cells;  // Without the blanks around them.
};

// The rows that are not empty. Without a `separator`, it is whichever of comma, semicolon and tab
// is most frequent. Throws InputError, blaming a line of `name`, for a quote that is not closed.
std::vector<CsvRow> ParseCsv(std::string_view text, const std::string& name,
                             std::optional<char> separator = {}, std::size_t first_line = 1);

// One row, with its line end. A cell that a spreadsheet would run as a formula gets a leading '.
std::string CsvLine(const std::vector<std::string>& cells);

// Removes the leading ' that CsvLine has added to a cell, if any.
std::string WithoutFormulaGuard(const std::string& cell);

}  // namespace benchwatch
