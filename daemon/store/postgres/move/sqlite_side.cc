#include "daemon/store/postgres/move/sqlite_side.h"

#include <fmt/core.h>
#include <unistd.h>

#include "core/base/text.h"
#include "daemon/store/stored_id.h"

namespace benchwatch::daemon {
namespace {

std::string SelectForMove(const TableLayout& table, std::optional<std::int64_t> skipped) {
  std::vector<std::string> columns;
  columns.reserve(table.columns.size());
  for (const TableLayout::Column& column : table.columns) {
    columns.push_back(
        column.is_packed
            ? fmt::format("iif(typeof({0}) = 'blob', lower(hex({0})), {0}) AS {0}", column.name)
            : column.name);
  }
  std::string select = fmt::format("SELECT {} FROM {} AS stored", Join(columns, ", "), table.name);
  if (!skipped) return select;
  return fmt::format("{} ORDER BY stored.{} LIMIT -1 OFFSET {}", select,
                     Join(table.key, ", stored."), *skipped);
}

// PostgreSQL's type decides, because SQLite declares some columns of bytes as TEXT.
SqlValue ValueInSqlite(const Query& row, ColumnName name, postgres::ColumnType type) {
  if (row.IsNull(name)) return Null();
  switch (type) {
    case postgres::ColumnType::kBoolean:
      return ToSqlValue(row.Bool(name));
    case postgres::ColumnType::kSmallint:
    case postgres::ColumnType::kBigint:
      return row.Integer(name);
    case postgres::ColumnType::kDouble:
      return row.Real(name);
    case postgres::ColumnType::kText:
      return row.Bytes(name);
    case postgres::ColumnType::kBytea:
      break;
  }
  return Blob{row.Bytes(name)};
}

}  // namespace

bool SqliteSide::Exists() const { return access(request_.file.c_str(), F_OK) == 0; }

SqlDatabase& SqliteSide::sql() {
  if (!database_) database_ = request_.open_file();
  return *database_;
}

void SqliteSide::RetireOldCopy() {
  database_.reset();
  request_.set_file_aside();
}

void SqliteSide::Read(const TableLayout& table, std::optional<std::int64_t> skipped,
                      const std::function<void(TableRow)>& read) {
  std::vector<ColumnName> names(table.columns.size(), ColumnName(""));
  for (std::size_t i = 0; i < names.size(); ++i) {
    names[i].text = table.columns[i].name.c_str();
    names[i].hash = ColumnName::Hash(table.columns[i].name);
  }
  std::vector<SqlValue> values(names.size());
  for (Query row = sql().Scan(SelectForMove(table, skipped)); row.Next();) {
    for (std::size_t i = 0; i < names.size(); ++i) {
      values[i] = ValueInSqlite(row, names[i], table.columns[i].type);
    }
    read(values);
  }
}

void SqliteSide::Add(const TableLayout& table, TableRow row) {
  if (insert_.empty()) {
    insert_ = fmt::format("INSERT INTO {} ({}) VALUES ({})", table.name, table.ColumnList(),
                          Join(std::vector<std::string>(row.size(), "?"), ", "));
  }
  values_.assign(row.begin(), row.end());
  for (std::size_t i = 0; i < row.size(); ++i) {
    if (!table.columns[i].is_packed) continue;
    const auto text = std::get<std::string_view>(row[i]);
    values_[i] = table.columns[i].name == "id" ? StoredId(text) : CompactText{text};
  }
  sql().Run(insert_, values_, Wanted::kNothing).Next();
}

void SqliteSide::Empty(const TableLayout& table) {
  sql().Execute("DELETE FROM " + table.name);
  sql().Execute("DELETE FROM sqlite_sequence WHERE name = ?", table.name);
}

}  // namespace benchwatch::daemon
