#pragma once

#include <cstdint>

#include "core/sql/postgres/connection.h"

namespace benchwatch::daemon {

// The version of the store's tables in the connection's current schema, or 0 if it has none.
// Throws StoreError if there is no such schema, or if a newer release has written the tables.
std::int64_t ReadPostgresVersion(const postgres::Connection& connection);

// Creates the tables or brings them to the newest version, in one transaction. The caller must
// hold the writer's lock. On StoreError nothing was changed.
void MigratePostgres(postgres::Connection& connection);

}  // namespace benchwatch::daemon
