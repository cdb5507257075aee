#pragma once

// Incidents about hosts and their devices.

#include "daemon/watch/series_state_cache.h"

namespace benchwatch::daemon {

// Stores a heartbeat, and raises or clears what it shows.
void TakeHeartbeat(WriteTransaction& transaction, SeriesStateCache& states,
                   const AgentIdentity& identity, const AgentReport& report);

// Raises an incident for the hosts that have been quiet for too long.
void FindSilentHosts(WriteTransaction& transaction);

}  // namespace benchwatch::daemon
