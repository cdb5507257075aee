#pragma once

#include "daemon/incidents/series_state_cache.h"
#include "daemon/ingest/batch.h"

namespace benchwatch::daemon {

// Stores measurements and analyses each as it arrives. An import announces and closes nothing.
Receipt IngestBatch(WriteTransaction& transaction, SeriesStateCache& states, const Batch& batch);

}  // namespace benchwatch::daemon
