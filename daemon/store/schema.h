#pragma once

#include "core/base/sqlite.h"

namespace benchwatch {

// The daemon's database. docs/storage.md explains it.
Schema StoreSchema();

}  // namespace benchwatch
