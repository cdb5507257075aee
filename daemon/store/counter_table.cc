#include "daemon/store/counter_table.h"

namespace benchwatch::daemon {

// A semicolon is the character after a colon, so the range holds every name of the group.
CounterTable::Group CounterTable::Read(const std::string& group) const {
  Group counters;
  for (Query row = database_.Select(
           "SELECT name, value FROM counters WHERE name >= ?1 || ':' AND name < ?1 || ';'", group);
       row.Next();) {
    counters[row.Text(0).substr(group.size() + 1)] = row.Integer(1);
  }
  return counters;
}

void CounterTable::Replace(const std::string& group, const Group& counters) {
  database_.Execute("DELETE FROM counters WHERE name >= ?1 || ':' AND name < ?1 || ';'", group);
  for (const auto& [name, value] : counters) {
    database_.Execute("INSERT INTO counters VALUES (? || ':' || ?, ?)", group, name, value);
  }
}

}  // namespace benchwatch::daemon
