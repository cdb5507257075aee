#pragma once

#include "daemon/incidents/settings.h"
#include "daemon/store/store.h"

namespace benchwatch::daemon {

// Whether `route` is for such a finding, in an incident of that severity.
bool Concerns(const Route& route, Store& store, Severity severity, const Finding& finding);

// Whether it is for any finding of `incident`.
bool Concerns(const Route& route, Store& store, const Incident& incident);

}  // namespace benchwatch::daemon
