#include "daemon/store/history/import_table.h"

#include <fmt/core.h>

#include <algorithm>
#include <string>
#include <string_view>

#include "core/base/random.h"
#include "core/base/text.h"
#include "core/model/measurement.h"

namespace benchwatch::daemon {
namespace {

std::string SelectImports(std::string_view rest) {
  return fmt::format(R"sql(
      SELECT id, time, who, source, undone,
             (SELECT CAST(sum(results) AS BIGINT) FROM imported_runs WHERE import = id) AS results,
             (SELECT count(DISTINCT series) FROM imported_runs WHERE import = id) AS series
      FROM imports {})sql",
                     rest);
}

ImportRecord ReadImport(const Query& row) {
  return {row.Integer("id"),         row.Time("time"),       row.Text("who"),
          row.Text("source"),        row.Integer("results"), row.Integer("series"),
          row.OptionalTime("undone")};
}

}  // namespace

void ImportTable::Record(const ImportLabel& label, std::span<const AddedRuns> added,
                         TimePoint now) {
  if (added.empty()) return;
  const std::string token = label.token.empty() ? RandomId() : Shortened(label.token, kLongestName);
  std::optional<std::int64_t> id =
      database_.Integer("SELECT id FROM imports WHERE token = ?", token);
  if (id) {
    // If it was undone while it was still running, its rest can be undone too.
    database_.Execute("UPDATE imports SET undone = NULL WHERE id = ?", id);
  } else {
    id = database_.Insert(
        "INSERT INTO imports (token, time, who, source) VALUES (?, ?, ?, ?) RETURNING id", token,
        now, Shortened(label.who, kLongestName), Shortened(label.source, kLongestName));
  }
  for (const AddedRuns& runs : added) {
    database_.Execute(
        "INSERT INTO imported_runs (import, first_sequence, last_sequence, series, results) "
        "VALUES (?, ?, ?, ?, ?)",
        id, runs.first_sequence, runs.last_sequence, runs.series, runs.count);
  }
}

void ImportTable::MarkUndone(std::int64_t id, TimePoint now) {
  database_.Execute("UPDATE imports SET undone = ? WHERE id = ?", now, id);
}

std::vector<ImportRecord> ImportTable::Latest(int most) const {
  std::vector<ImportRecord> imports =
      database_.Select(SelectImports("ORDER BY id DESC LIMIT ?"), most).All(ReadImport);
  std::ranges::reverse(imports);
  return imports;
}

ImportRecord ImportTable::Get(std::int64_t id) const {
  if (auto found = database_.Select(SelectImports("WHERE id = ?"), id).First(ReadImport)) {
    return std::move(*found);
  }
  throw InputError(
      {fmt::format("there is no import {}", id), "see which there are with `benchwatch imports`"});
}

std::vector<SeriesId> ImportTable::SeriesOf(std::int64_t id) const {
  return database_.Integers(
      "SELECT DISTINCT series FROM imported_runs WHERE import = ? ORDER BY series", id);
}

}  // namespace benchwatch::daemon
