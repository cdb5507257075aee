#pragma once

#include "daemon/watch/batch.h"
#include "daemon/watch/series_state_cache.h"

namespace benchwatch::daemon {

// Stores measurements and judges each as it arrives. Imported ones never touch an incident.
Receipt Ingest(WriteTransaction& transaction, SeriesStateCache& watches, const Batch& batch);

}  // namespace benchwatch::daemon
