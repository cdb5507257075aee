#include "core/sql/sql_database.h"

#include <absl/cleanup/cleanup.h>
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

Statement& SqlDatabase::StatementFor(std::string_view sql) const {
  auto found = statements_.find(sql);
  if (found == statements_.end()) found = statements_.emplace(sql, Prepare(sql)).first;
  return *found->second;
}

void SqlDatabase::SelectEach(std::string_view sql, std::span<const std::vector<SqlValue>> lists,
                             const std::function<void(Query&)>& read) const {
  Statement& statement = StatementFor(sql);
  const absl::Cleanup forget = [&statement] { statement.ForgetPrefetched(); };
  for (const std::vector<SqlValue>& values : lists) statement.Prefetch(values);
  for (const std::vector<SqlValue>& values : lists) {
    Query query(statement, values, Wanted::kAllRows);
    read(query);
  }
}

std::string WithHints(std::string sql, std::string_view database) {
  const std::string start = fmt::format("/*{} ", database);
  for (auto at = sql.find(start); at != std::string::npos; at = sql.find(start, at)) {
    sql.erase(sql.find("*/", at), 2).erase(at, start.size());
  }
  return sql;
}

std::string UpsertSql(std::string_view table, std::string_view key, std::string_view others) {
  std::vector<std::string> updates = Split(others, ", ");
  for (std::string& column : updates) column = fmt::format("{0} = excluded.{0}", column);
  const std::vector<std::string> parameters(Split(key, ", ").size() + updates.size(), "?");
  return fmt::format("INSERT INTO {0} ({1}, {2}) VALUES ({3}) ON CONFLICT ({1}) DO UPDATE SET {4}",
                     table, key, others, Join(parameters, ", "), Join(updates, ", "));
}

}  // namespace benchwatch
