#pragma once

#include <string>
#include <vector>

namespace benchwatch {

// Aligned text for a terminal. Cells may hold anything; they are made printable.
class Table {
 public:
  struct Column {
    std::string title;
    bool right_aligned = false;
  };

  explicit Table(std::vector<Column> columns);

  // Missing cells at the end of a row are empty.
  void AddRow(std::vector<std::string> cells);

  // A line under the last row, indented, which takes no part in the alignment.
  void AddNote(const std::string& note);

  // Adds a line above the next row, which is not aligned either.
  void AddHeading(const std::string& heading);

  // Leaves out columns that are empty in every row.
  [[nodiscard]] std::string Render(bool borders = false) const;

 private:
  struct Row {
    std::vector<std::string> cells;
    std::string notes;
  };

  std::vector<Column> columns_;
  std::vector<Row> rows_;  // The first holds the titles.
};

}  // namespace benchwatch
