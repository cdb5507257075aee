#pragma once

#include <memory>
#include <string>

#include "daemon/store/store_connection.h"

namespace benchwatch::daemon {

std::unique_ptr<StoreConnection> OpenSqliteStore(const std::string& file, StoreAccess access);

inline StoreOpener SqliteStore(const std::string& file) {
  return [file](StoreAccess access) { return OpenSqliteStore(file, access); };
}

}  // namespace benchwatch::daemon
