#pragma once

#include "core/sql/sql_database.h"

namespace benchwatch::daemon {

// Whether a store, of any version, holds something that its owner would miss.
inline bool IsUsed(const SqlDatabase& store) {
  return store
      .Integer(
          "SELECT 1 WHERE EXISTS (SELECT 1 FROM series) OR EXISTS (SELECT 1 FROM hosts) OR "
          "EXISTS (SELECT 1 FROM tokens)")
      .has_value();
}

}  // namespace benchwatch::daemon
