#pragma once

#include <map>
#include <string>

#include "core/sql/sqlite.h"

namespace benchwatch::daemon {

// Named numbers that must outlast a restart. A name is a group, a colon, and a name in the group.
class CounterTable {
 public:
  using Group = std::map<std::string, std::int64_t>;

  explicit CounterTable(Database& database) : database_(database) {}

  // No group's name may begin with that of another and a colon.
  [[nodiscard]] Group Read(const std::string& group) const;
  void Replace(const std::string& group, const Group& counters);

 private:
  Database& database_;
};

}  // namespace benchwatch::daemon
