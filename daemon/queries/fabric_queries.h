#pragma once

#include "core/model/fabric/fabric_view.h"
#include "daemon/queries/queries.h"
#include "daemon/store/store.h"

namespace benchwatch::daemon {

// The pairs are shown as they were assessed after the last whole round. Throws InputError for a
// query that is wrong.
FabricView ReadFabricView(Store& store, const Queries& queries, const FabricQuery& query,
                          TimePoint now);

}  // namespace benchwatch::daemon
