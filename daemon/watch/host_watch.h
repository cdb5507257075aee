#pragma once

// Incidents about hosts and their devices.

#include "daemon/watch/watch_cache.h"

namespace benchwatch {

// Stores a heartbeat, and raises or clears what it shows.
void TakeHeartbeat(Pass& pass, WatchCache& watches, const AgentIdentity& identity,
                   const AgentReport& report);

// Raises an incident for the hosts that have been quiet for too long.
void FindSilentHosts(Pass& pass);

}  // namespace benchwatch
