#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/import/parsing/source.h"

namespace benchwatch {

// The header of a table that another tool wrote as CSV, one row to a line. The table may be part of
// a log, and may have passed through a spreadsheet.
class ToolCsvHeader {
 public:
  // Nothing unless `line` names all the `required` columns, which are given in lower case.
  static std::optional<ToolCsvHeader> Read(std::string_view line,
                                           std::initializer_list<std::string_view> required);

  // In lower case, and as they were written.
  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  [[nodiscard]] const std::vector<std::string>& spellings() const { return spellings_; }

  // Whether `line` is a row or a part of one, and not a message or an empty row.
  [[nodiscard]] bool IsRow(std::string_view line) const;

  // A quoted cell that goes on in the next line ends with this one. Throws DamagedOutputError for a
  // misplaced quote.
  [[nodiscard]] std::vector<std::string> CellsOf(std::string_view line, const Source& source) const;

  // The cells by the names of their columns. Throws DamagedOutputError unless each has one.
  [[nodiscard]] TextMap NamedCellsOf(std::string_view line, const Source& source) const;

  // The tools never group digits, so a comma in a number is a decimal one.
  [[nodiscard]] static std::optional<double> NumberIn(std::string cell);

 private:
  char separator_ = ',';
  std::vector<std::string> names_;
  std::vector<std::string> spellings_;
};

}  // namespace benchwatch
