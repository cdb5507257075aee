#pragma once

#include "core/model/incident.h"
#include "daemon/store/store.h"

namespace benchwatch::daemon {

// Whether the mutes that are in force at `now` cover `finding`.
bool IsFindingMuted(Store& store, const Finding& finding, TimePoint now);

}  // namespace benchwatch::daemon
