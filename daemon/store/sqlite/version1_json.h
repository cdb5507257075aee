#pragma once

#include "core/sql/sql_database.h"

namespace benchwatch::daemon {

// Version 1 of the schema kept changes, findings, actions and hosts' reports as JSON. This rewrites
// them as Protobuf messages, once the SQL of version 2 has run.
void ConvertVersion1Json(SqlDatabase& database);

}  // namespace benchwatch::daemon
