#include "jobs/distance/fst_collection.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "core/base/csv.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/os/files.h"

namespace benchwatch::jobs::distance {
namespace {

namespace fs = std::filesystem;

constexpr const char* kTableName = "fstinfo.csv";

void ReadTable(const fs::path& table, const fs::path& root, std::vector<FstEntry>& entries) {
  std::vector<CsvRow> rows = ParseCsv(ReadTextFile(table), table);
  const auto header = std::ranges::find_if(rows, [](const CsvRow& row) {
    return std::ranges::any_of(row.cells,
                               [](const std::string& cell) { return Lower(cell) == "file"; });
  });
  if (header == rows.end()) {
    throw InputError(table.string(),
                     {"has no column \"file\"", "start it with a header row that has one"});
  }
  for (auto row = header + 1; row != rows.end(); ++row) {
    const std::string place = fmt::format("{}:{}", table.string(), row->line);
    row->cells.resize(std::max(row->cells.size(), header->cells.size()));
    if (!Join({row->cells.begin() + std::ssize(header->cells), row->cells.end()}, "").empty()) {
      throw InputError(
          place, {"this row has more cells than the header", "quote cells that hold a separator"});
    }
    FstEntry entry;
    for (std::size_t i = 0; i < header->cells.size(); ++i)
      entry.columns.emplace_back(header->cells[i], row->cells[i]);
    entry.name = entry.Column("file");
    if (entry.name.empty())
      throw InputError(place, {"this row names no file", "fill it in, or remove the row"});
    entry.path = root / entry.name;
    entries.push_back(std::move(entry));
  }
}

std::vector<FstEntry> ListFolderOfFsts(const fs::path& root) {
  std::vector<fs::path> files;
  for (const auto& file :
       fs::recursive_directory_iterator(root, fs::directory_options::skip_permission_denied)) {
    files.push_back(file.path());
  }
  std::ranges::sort(files);
  std::vector<FstEntry> entries;
  for (const fs::path& file : files) {
    if (file.filename() == kTableName) ReadTable(file, root, entries);
  }
  if (!entries.empty()) return entries;
  for (const fs::path& file : files) {
    if (Lower(file.extension().string()) == ".fst")
      entries.push_back({file.lexically_relative(root), file});
  }
  return entries;
}

}  // namespace

std::string FstEntry::Column(const std::string& label) const {
  for (const auto& [title, value] : columns) {
    if (Lower(title) == label) return value;
  }
  return "";
}

std::vector<FstEntry> ListFsts(const std::string& path) {
  std::error_code ignored;
  if (!fs::exists(path, ignored)) {
    throw InputError(
        path, {"there is no such file or folder", "name an OpenFst file, or a folder of them"});
  }
  std::vector<FstEntry> entries;
  if (fs::is_directory(path)) {
    entries = ListFolderOfFsts(path);
  } else if (Lower(fs::path(path).extension().string()) == ".csv") {
    ReadTable(path, fs::path(path).parent_path(), entries);
  } else {
    entries.push_back({fs::path(path).filename(), path});
  }
  if (entries.empty())
    throw InputError(path,
                     {"lists no machines", "give it an fstinfo.csv with rows, or .fst files"});
  for (const FstEntry& entry : entries) {
    if (IsUtf8(entry.path) && entry.path.find_first_of("\t\r\n") == std::string::npos) continue;
    throw InputError(entry.path, {"this name is not one line of UTF-8", "rename the file"});
  }
  return entries;
}

}  // namespace benchwatch::jobs::distance
