#include "core/sql/sql_database.h"

#include <fmt/core.h>

#include <stdexcept>

#include "core/base/text.h"

namespace benchwatch {

int Statement::Find(ColumnName name) const {
  for (std::size_t column = 0; column < column_hashes_.size(); ++column) {
    if (column_hashes_[column] == name.hash) return static_cast<int>(column);
  }
  throw std::logic_error(fmt::format("the query has no column \"{}\"", name.text));
}

Query SqlDatabase::Run(std::string_view sql, std::span<const SqlValue> values) const {
  auto found = statements_.find(sql);
  if (found == statements_.end()) found = statements_.emplace(sql, Prepare(sql)).first;
  return {*found->second, values};
}

std::string UpsertSql(std::string_view table, std::string_view key, std::string_view others) {
  std::vector<std::string> updates = Split(others, ", ");
  for (std::string& column : updates) column = fmt::format("{0} = excluded.{0}", column);
  const std::vector<std::string> parameters(Split(key, ", ").size() + updates.size(), "?");
  return fmt::format("INSERT INTO {0} ({1}, {2}) VALUES ({3}) ON CONFLICT ({1}) DO UPDATE SET {4}",
                     table, key, others, Join(parameters, ", "), Join(updates, ", "));
}

}  // namespace benchwatch
