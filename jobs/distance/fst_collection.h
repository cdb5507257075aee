#pragma once

#include <string>
#include <utility>
#include <vector>

namespace benchwatch::jobs::distance {

// One OpenFst file.
struct FstEntry {
  std::string name;  // Relative to the collection's root.
  std::string path;
  std::vector<std::pair<std::string, std::string>> columns;  // Its row of fstinfo.csv, if any.

  // Empty if there is no such column.
  [[nodiscard]] std::string Column(const std::string& label) const;
};

// `path` is one OpenFst file, an fstinfo.csv, or a folder. A folder stands for the rows of every
// fstinfo.csv below it or, if there is none, for every .fst file. Throws InputError.
std::vector<FstEntry> ListFsts(const std::string& path);

}  // namespace benchwatch::jobs::distance
