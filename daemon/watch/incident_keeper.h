#pragma once

#include <span>

#include "core/analysis/series_watch.h"
#include "daemon/store/store.h"
#include "daemon/watch/settings.h"

namespace benchwatch {

// Makes the stored incidents agree with what `watch` now says of `series`, and queues a notice on
// each route for an incident that opens or resolves. Because it compares states, calling it again,
// or after a replay, repeats nothing. Returns whether it queued anything.
bool ReconcileIncidents(Store& store, const Series& series, const SeriesWatch& watch,
                        std::span<const Route> routes, TimePoint now);

// The same for the devices of `host` that its agent cannot measure.
bool ReconcileDevices(Store& store, const std::string& host, const std::vector<Device>& devices,
                      std::span<const Route> routes, TimePoint now);

}  // namespace benchwatch
