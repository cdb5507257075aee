#pragma once

#include "core/sql/sqlite.h"

namespace benchwatch::daemon {

// The tables of the daemon's database in SQLite, and their migrations.
Schema StoreSchema();

// Opens, creates or migrates `file`, with the settings of the daemon's writer.
Database OpenForWriting(const std::string& file);

}  // namespace benchwatch::daemon
