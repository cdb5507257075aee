#include "daemon/store/postgres/move/table_layout.h"

#include <fmt/core.h>

#include <map>

#include "core/base/text.h"

namespace benchwatch::daemon {
namespace {

StoreError LayoutMismatch(const std::string& table, const std::string& cause) {
  return StoreError({fmt::format("the table \"{}\" {}", Printable(table), cause),
                     "undo what was changed in the store's tables by hand, and move again"});
}

// The type of each column, by name.
std::map<std::string, std::string> PostgresColumnsOf(const SqlDatabase& postgres,
                                                     const std::string& table) {
  std::map<std::string, std::string> types;
  for (Query row = postgres.Select(
           "SELECT CAST(attname AS text) AS name, format_type(atttypid, NULL) AS type "
           "FROM pg_attribute WHERE attrelid = to_regclass(quote_ident(current_schema()) || '.' || "
           "quote_ident(?)) AND attnum > 0 AND NOT attisdropped",
           table);
       row.Next();) {
    types[row.Text("name")] = row.Text("type");
  }
  return types;
}

TableLayout ReadLayout(const SqlDatabase& sqlite, const SqlDatabase& postgres,
                       const std::string& name) {
  TableLayout table{.name = name, .postgres_name = name == "runs" ? "packed_runs" : name};
  auto types = PostgresColumnsOf(postgres, table.postgres_name);
  if (types.empty()) throw LayoutMismatch(name, "is only in SQLite");
  for (Query row = sqlite.Select("SELECT name, type FROM pragma_table_info(?)", name);
       row.Next();) {
    const std::string column = row.Text("name");
    const auto type = postgres::ColumnTypeNamed(types[column]);
    if (!type) {
      throw LayoutMismatch(
          name, fmt::format("has no column \"{}\" of a known type in PostgreSQL", column));
    }
    table.columns.push_back({column, *type, /*is_packed=*/row.Bytes("type").empty()});
    types.erase(column);
  }
  if (!types.empty()) {
    throw LayoutMismatch(name, fmt::format("has no column \"{}\" in SQLite", types.begin()->first));
  }
  table.key = sqlite.Select("SELECT name FROM pragma_table_info(?) WHERE pk > 0 ORDER BY pk", name)
                  .All([](const Query& row) { return row.Text("name"); });
  if (table.key.empty()) throw LayoutMismatch(name, "has no primary key in SQLite");
  return table;
}

}  // namespace

std::string TableLayout::ColumnList() const {
  std::vector<std::string> names;
  names.reserve(columns.size());
  for (const Column& column : columns) names.push_back(column.name);
  return Join(names, ", ");
}

std::vector<TableLayout> ReadTableLayouts(const SqlDatabase& sqlite, const SqlDatabase& postgres) {
  // Ids are never deleted from the top of a table, so sqlite_sequence follows from the rows.
  return sqlite
      .Select(
          "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT GLOB 'sqlite_*' AND "
          "name NOT GLOB 'benchwatch_*' ORDER BY name")
      .All([&](const Query& row) { return ReadLayout(sqlite, postgres, row.Text("name")); });
}

}  // namespace benchwatch::daemon
