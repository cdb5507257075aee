#pragma once

#include "core/base/sqlite.h"

namespace benchwatch {

// The daemon's database. docs/storage.md explains it.
Schema StoreSchema();

// With the settings of the daemon's writer.
Database OpenForWriting(const std::string& file);

}  // namespace benchwatch
