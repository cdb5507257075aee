#pragma once

#include "core/analysis/judge.h"
#include "daemon/watch/stored_casebook.h"
#include "daemon/watch/stored_records.h"

namespace benchwatch {

// What one write to the store works with.
struct Pass {
  Pass(Store& written, const WatchSettings& in_force, TimePoint time)
      : store(written), settings(in_force), now(time) {}

  Store& store;
  const WatchSettings& settings;
  TimePoint now;
  StoredRecords records{store, settings, now};
  StoredCasebook casebook{store, settings, now};
  IncidentKeeper keeper{casebook, now};
  std::set<std::string> steered;  // Hosts that have been paused, resumed or triggered.
  Judge judge{records, casebook, now};
};

}  // namespace benchwatch
