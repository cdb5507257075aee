#pragma once

#include <vector>

#include "core/model/fleet/fleet_suite.h"
#include "daemon/store/store.h"

namespace benchwatch::daemon {

// How the agents of the hosts that `filter` selects differ from `suite` and from this release.
std::vector<Deviation> FindDeviations(Store& store, const FleetSuite& suite,
                                      const SeriesFilter& filter);

}  // namespace benchwatch::daemon
