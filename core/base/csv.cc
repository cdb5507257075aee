#include "core/base/csv.h"

#include <csv.h>
#include <fmt/core.h>

#include <algorithm>
#include <memory>

#include "core/base/error.h"
#include "core/base/text.h"

namespace benchwatch {
namespace {

struct Collector {
  std::vector<CsvRow> rows;
  CsvRow row;
};

void AddCell(void* text, std::size_t length, void* collector) {
  static_cast<Collector*>(collector)->row.cells.emplace_back(
      Trim({static_cast<const char*>(text), length}));
}

void EndRow(int /*terminator*/, void* pointer) {
  Collector& collector = *static_cast<Collector*>(pointer);
  if (!Join(collector.row.cells, "").empty()) collector.rows.push_back(collector.row);
  collector.row.cells.clear();
}

// Leading quotes are skipped, so that a guard which we add can be told from one in the text.
bool NeedsGuard(std::string_view cell) {
  const std::size_t first = cell.find_first_not_of("' ");
  return first != std::string_view::npos && cell.find_first_of("=+-@\t\r") == first &&
         !ParseNumber(cell);
}

}  // namespace

std::vector<CsvRow> ParseCsv(std::string_view text, const std::string& name,
                             std::optional<char> separator, std::size_t first_line) {
  csv_parser parser{};
  csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI);
  const std::unique_ptr<csv_parser, void (*)(csv_parser*)> owner(&parser, csv_free);
  const auto is_rarer = [text](char a, char b) {
    return std::ranges::count(text, a) < std::ranges::count(text, b);
  };
  csv_set_delim(&parser, separator ? *separator : std::max({',', ';', '\t'}, is_rarer));

  Collector collector{.row = {.line = first_line - 1}};
  bool valid = true;
  for (const std::string_view line : Lines(text)) {
    ++collector.row.line;
    const std::string whole = std::string(line) + "\n";
    valid =
        csv_parse(&parser, whole.data(), whole.size(), AddCell, EndRow, &collector) == whole.size();
    if (!valid) break;
  }
  if (!valid || csv_fini(&parser, AddCell, EndRow, &collector) != 0) {
    throw InputError(fmt::format("{}:{}", name, collector.row.line),
                     {"a quote is out of place, or not closed",
                      "quote the whole cell, and double quotes inside it"});
  }
  return collector.rows;
}

std::string CsvLine(const std::vector<std::string>& cells) {
  std::vector<std::string> written;
  for (std::string cell : cells) {
    if (NeedsGuard(cell)) cell.insert(0, 1, '\'');
    if (cell.find_first_of(",;\t\"\r\n") != std::string::npos) {
      std::string quoted(csv_write(nullptr, 0, cell.data(), cell.size()), '\0');
      csv_write(quoted.data(), quoted.size(), cell.data(), cell.size());
      cell = quoted;
    }
    written.push_back(std::move(cell));
  }
  return Join(written, ",") + "\n";
}

std::string WithoutFormulaGuard(const std::string& cell) {
  return cell.starts_with('\'') && NeedsGuard(cell.substr(1)) ? cell.substr(1) : cell;
}

}  // namespace benchwatch
