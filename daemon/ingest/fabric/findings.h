#pragma once

#include "core/analysis/fabric/fabric_assessment.h"
#include "daemon/incidents/series_state_cache.h"

namespace benchwatch::daemon {

// Opens, updates and closes the findings of the kind `fabric-fault`, so that they agree with
// `assessment`. Doing it twice changes nothing.
void ReconcileFabricFindings(WriteTransaction& transaction, const FabricAssessment& assessment);

// Takes what the open findings of `incident` show as normal, and returns how many series that
// concerns.
std::int64_t AcceptFabricFault(WriteTransaction& transaction, SeriesStateCache& states,
                               const Incident& incident);

}  // namespace benchwatch::daemon
