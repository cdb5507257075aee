#include "core/report/table.h"

#include <algorithm>

#include "core/base/text.h"

namespace benchwatch {

Table::Table(std::vector<Column> columns) : columns_(std::move(columns)), rows_(1) {
  for (const Column& column : columns_) rows_.front().cells.push_back(column.title);
}

void Table::AddRow(std::vector<std::string> cells) {
  cells.resize(columns_.size());
  for (std::string& cell : cells) cell = Printable(cell);
  rows_.push_back({std::move(cells)});
}

void Table::AddNote(const std::string& note) {
  rows_.back().notes += "    " + Printable(note) + "\n";
}

void Table::AddHeading(const std::string& heading) {
  rows_.back().notes += "## " + Printable(heading) + "\n";
}

std::string Table::Render(bool borders) const {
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
    std::vector<std::string> cells;
    std::vector<std::string> rules;
    for (std::size_t column = 0; column < widths.size(); ++column) {
      if (widths[column] == 0) continue;
      const std::string& cell = row.cells[column];
      const std::string padding(widths[column] - Width(cell), ' ');
      cells.push_back(columns_[column].right_aligned ? padding + cell : cell + padding);
      rules.push_back(Join(std::vector<std::string>(widths[column], "─"), ""));
    }
    std::string line = Join(cells, borders ? " │ " : "  ");
    text += line.erase(line.find_last_not_of(' ') + 1) + "\n";
    if (borders && &row == rows_.data()) text += Join(rules, "─┼─") + "\n";
    text += row.notes;
  }
  return text;
}

}  // namespace benchwatch
