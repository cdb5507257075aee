#pragma once

#include <set>
#include <string>

#include "core/analysis/judge.h"
#include "core/analysis/peer_tracker.h"
#include "daemon/watch/stored_casebook.h"
#include "daemon/watch/stored_records.h"

namespace benchwatch {

// Stands for a person in the actions that the daemon takes by itself.
inline constexpr std::string_view kDaemonsName = "benchwatchd";

// What one write to the store works with.
struct Pass {
  // With `holds_back`, the findings that it opens are announced only once a fresh result shows
  // them.
  Pass(Store& written, const WatchSettings& in_force, TimePoint time, bool holds_back = false)
      : store(written), settings(in_force), now(time), hold_back(holds_back) {}

  Store& store;
  const WatchSettings& settings;
  TimePoint now;
  bool hold_back;
  StoredRecords records{store, settings, now};
  StoredCasebook casebook{store, settings, now};
  IncidentKeeper keeper{casebook, now, hold_back};
  std::set<std::string> steered;  // Hosts that have been paused, resumed or triggered.
  Judge judge{records, casebook, keeper};
  PeerTracker peers{records, keeper};
};

}  // namespace benchwatch
