#pragma once

// What a maintenance window means for incidents and for agents' orders.

#include <string>
#include <vector>

#include "core/analysis/incidents/incident_store.h"
#include "daemon/store/store.h"

namespace benchwatch::daemon {

// Whether `finding` is not to be announced now, although its host's window may have ended. That is
// so while the trouble may be over and the evidence for that has yet to come.
bool MayHaveEndedInMaintenance(Store& store, const Incident& incident, const Finding& finding,
                               TimePoint now);

// Whether `host` is in a window, or in the minutes after one in which a repair has yet to show.
bool AwaitsEndOfMaintenance(Store& store, const std::string& host, TimePoint now);

// Removes the neighbours whose incident `finding` must not join. Trouble inside a window has
// incidents of its own, so that an alert about other hosts neither lists it nor waits for its end.
void KeepMaintenanceApart(Store& store, const Finding& finding, TimePoint now,
                          std::vector<IncidentFinding>& neighbours);

// Adds the windows of `host` to `orders`. One that has begun becomes a pause, which every release
// of the agent obeys, and mutes the host's problems, so that it is not drained for them.
void AddMaintenanceOrders(Store& store, const std::string& host, TimePoint now, Orders& orders);

}  // namespace benchwatch::daemon
