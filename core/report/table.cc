#include "core/report/table.h"

#include <algorithm>

#include "core/base/text.h"

namespace benchwatch {

Table::Table(std::vector<Column> columns) : columns_(std::move(columns)), rows_(1) {
  for (const Column& column : columns_) rows_.front().cells.push_back(column.title);
}

void Table::AddRow(std::vector<std::string> cells) {
  cells.resize(columns_.size());
  std::ranges::transform(cells, cells.begin(), Printable);
  rows_.push_back({std::move(cells)});
}

void Table::AddNote(const std::string& note) {
  rows_.back().notes += "    " + Printable(note) + "\n";
}

std::string Table::Render() const {
  std::vector<std::size_t> widths(columns_.size());
  for (std::size_t column = 0; column < widths.size(); ++column) {
    std::size_t& width = widths[column];
    for (std::size_t row = 1; row < rows_.size(); ++row) {
      width = std::max(width, Width(rows_[row].cells[column]));
    }
    if (width > 0) width = std::max(width, Width(columns_[column].title));
  }
  std::string text;
  for (const Row& row : rows_) {
    std::string line;
    for (std::size_t column = 0; column < widths.size(); ++column) {
      if (widths[column] == 0) continue;
      const std::string& cell = row.cells[column];
      const std::string padding(widths[column] - Width(cell), ' ');
      line += columns_[column].right_aligned ? padding + cell : cell + padding;
      line += "  ";
    }
    line.erase(line.find_last_not_of(' ') + 1);
    text += line + "\n" + row.notes;
  }
  return text;
}

}  // namespace benchwatch
