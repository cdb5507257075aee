#include "core/import/parsing/tool_csv.h"

#include <algorithm>

#include "core/base/csv.h"

namespace benchwatch {

std::optional<ToolCsvHeader> ToolCsvHeader::Read(std::string_view line,
                                                 std::initializer_list<std::string_view> required) {
  constexpr std::size_t kMostColumns = 1000;
  const std::size_t first = line.find_first_of(",;\t");
  if (first == std::string_view::npos) return std::nullopt;
  std::string unquoted(line);
  std::erase(unquoted, '"');
  ToolCsvHeader header;
  header.separator_ = line[first];
  header.spellings_ = Cells(unquoted, header.separator_);
  header.names_ = Cells(Lower(unquoted), header.separator_);
  const auto is_named = [&](std::string_view name) {
    return std::ranges::find(header.names_, name) != header.names_.end();
  };
  if (header.names_.size() > kMostColumns || !std::ranges::all_of(required, is_named)) {
    return std::nullopt;
  }
  return header;
}

bool ToolCsvHeader::IsRow(std::string_view line) const {
  const std::vector<std::string> cells = Cells(line, separator_);
  const bool is_prose = cells.size() == 1 || (cells.front().find(' ') != std::string::npos &&
                                              2 * cells.size() <= names_.size());
  return !is_prose && !Join(cells, "").empty();
}

std::vector<std::string> ToolCsvHeader::CellsOf(std::string_view line, const Source& source) const {
  // Source trims its lines, which takes the empty cells off the end of a row of tabs.
  const std::size_t start = line.data() - source.text().data();
  std::string whole(source.text().substr(start, source.text().find('\n', start) - start));
  if (std::ranges::count(whole, '"') % 2 == 1) whole += '"';
  try {
    const std::vector<CsvRow> rows = ParseCsv(whole, source.name(), separator_);
    return rows.empty() ? std::vector<std::string>() : rows.front().cells;
  } catch (const InputError& error) {
    throw source.Damaged(error.problem().cause);
  }
}

TextMap ToolCsvHeader::NamedCellsOf(std::string_view line, const Source& source) const {
  const std::vector<std::string> cells = CellsOf(line, source);
  if (cells.size() != names_.size()) throw source.Damaged("this row does not match its header");
  TextMap named;
  for (std::size_t i = 0; i < cells.size(); ++i) named[names_[i]] = cells[i];
  return named;
}

std::optional<double> ToolCsvHeader::NumberIn(std::string cell) {
  std::ranges::replace(cell, ',', '.');
  return ParseNumber(cell);
}

}  // namespace benchwatch
