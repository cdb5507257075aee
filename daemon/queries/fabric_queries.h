#pragma once

#include "core/analysis/detection/rules.h"
#include "core/model/fabric/fabric_view.h"
#include "daemon/store/store.h"

namespace benchwatch::daemon {

// Throws InputError for a query that is wrong.
FabricView ReadFabricView(Store& store, const Rules& rules, const FabricQuery& query,
                          TimePoint now);

}  // namespace benchwatch::daemon
