#pragma once

#include <stop_token>

#include "client/qualify/progress_line.h"
#include "core/model/verdict.h"
#include "core/rpc/address.h"

namespace benchwatch::client {

// If the agent of this machine has a job that needs a partner, has the daemon test its NICs, and
// adds them to `host`. The agent must not be held. What goes wrong becomes a note.
void AddFabricCheck(const Address& daemon, HostVerdict& host, ProgressLine& progress,
                    const std::stop_token& stop);

}  // namespace benchwatch::client
