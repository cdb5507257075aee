#pragma once

#include "core/sql/sqlite.h"

namespace benchwatch::daemon {

// The tables of the daemon's database in SQLite, and their migrations.
Schema StoreSchema();

// Opens, creates or migrates `file`, with the settings of the daemon's writer.
SqliteDatabase OpenForWriting(const std::string& file);

// Rewrites version 1's JSON as Protobuf messages, once the SQL of `version` 2 has run.
void ConvertVersion1Json(SqlDatabase& database, std::int64_t version);

}  // namespace benchwatch::daemon
