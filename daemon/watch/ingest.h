#pragma once

#include "daemon/watch/batch.h"
#include "daemon/watch/series_state_cache.h"

namespace benchwatch::daemon {

// Stores measurements and analyses each as it arrives. An import announces and closes nothing.
Receipt Ingest(WriteTransaction& transaction, SeriesStateCache& states, const Batch& batch);

}  // namespace benchwatch::daemon
