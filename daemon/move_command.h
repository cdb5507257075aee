#pragma once

#include "core/os/state_folder.h"
#include "daemon/config.h"
#include "daemon/store/move_mark.h"

namespace benchwatch::daemon {

// `benchwatchd --move-to`. Prints its progress to stderr, and what to do next to stdout.
void MoveStoreTo(StoreKind target, const DaemonConfig& config, const StateFolder& folder);

}  // namespace benchwatch::daemon
