#pragma once

// Incidents about hosts and their devices.

#include "daemon/incidents/series_state_cache.h"

namespace benchwatch::daemon {

// Stores a heartbeat, and raises or clears what it shows.
void ProcessHeartbeat(WriteTransaction& transaction, SeriesStateCache& states,
                      const AgentIdentity& identity, const AgentReport& report);

// Raises an incident for the hosts that have been quiet for too long.
void FindSilentHosts(WriteTransaction& transaction);

}  // namespace benchwatch::daemon
