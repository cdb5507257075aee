#pragma once

#include <memory>
#include <string>

#include "daemon/store/store_lease.h"

namespace benchwatch::daemon {

// PostgresModule::NewLease describes this.
std::unique_ptr<StoreLease> MakePostgresLease(const std::string& server, const std::string& host);

}  // namespace benchwatch::daemon
