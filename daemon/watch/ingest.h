#pragma once

#include "daemon/watch/batch.h"
#include "daemon/watch/watch_cache.h"

namespace benchwatch {

// Stores measurements and judges each as it arrives. Imported ones never touch an incident.
Receipt Ingest(Pass& pass, WatchCache& watches, const Batch& batch);

}  // namespace benchwatch
