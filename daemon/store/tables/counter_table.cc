#include "daemon/store/tables/counter_table.h"

namespace benchwatch::daemon {

// A semicolon is the character after a colon, so the range holds every name of the group.
CounterTable::Group CounterTable::Read(const std::string& group) const {
  Group counters;
  for (Query row = database_.Select(
           "SELECT name, value FROM counters WHERE name >= ?1 || ':' AND name < ?1 || ';'", group);
       row.Next();) {
    counters[row.Text("name").substr(group.size() + 1)] = row.Integer("value");
  }
  return counters;
}

void CounterTable::Replace(const std::string& group, const Group& counters) {
  database_.Execute("DELETE FROM counters WHERE name >= ?1 || ':' AND name < ?1 || ';'", group);
  for (const auto& [name, value] : counters) {
    database_.Execute("INSERT INTO counters (name, value) VALUES (? || ':' || ?, ?)", group, name,
                      value);
  }
}

std::int64_t CounterTable::Get(std::string_view name) const {
  return database_.Integer("SELECT value FROM counters WHERE name = ?", name).value_or(0);
}

void CounterTable::Set(std::string_view name, std::int64_t value) {
  static const std::string sql = UpsertSql("counters", "name", "value");
  database_.Execute(sql, name, value);
}

}  // namespace benchwatch::daemon
