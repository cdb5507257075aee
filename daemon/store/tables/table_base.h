#pragma once

#include "core/sql/sql_database.h"

namespace benchwatch::daemon {

// The base of each group of typed calls. A group holds no state, so making one costs nothing.
class TableBase {
 public:
  explicit TableBase(SqlDatabase& database) : database_(database) {}

 protected:
  SqlDatabase& database_;
};

}  // namespace benchwatch::daemon
