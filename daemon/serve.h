#pragma once

#include <stop_token>
#include <string>

#include "daemon/config.h"

namespace benchwatch::daemon {

inline constexpr const char* kDatabaseName = "benchwatch.db";

// Builds the daemon's parts on the store in `folder`, and serves until `stop`. Throws Error if it
// cannot start.
void Serve(DaemonConfig config, const StateFolder& folder, const Clock& clock, const Log& log,
           const std::stop_token& stop);

}  // namespace benchwatch::daemon
