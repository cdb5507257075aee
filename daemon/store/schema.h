#pragma once

#include "core/sql/sqlite.h"

namespace benchwatch::daemon {

// The daemon's database. docs/storage.md explains it.
Schema StoreSchema();

// With the settings of the daemon's writer.
Database OpenForWriting(const std::string& file);

}  // namespace benchwatch::daemon
