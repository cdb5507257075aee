#pragma once

#include <unordered_map>

#include "daemon/watch/pass.h"

namespace benchwatch {

// The watch of a series as of its last stored run: from its checkpoint and the runs since, or else
// from all of its runs. Writes nothing.
SeriesWatch ReadWatch(Store& store, const Series& series, const Rules& rules);

// The watches of the series that have been used since the daemon started, and their checkpoints.
class WatchCache {
 public:
  // As of the series' last stored run. The reference stays valid until that series is forgotten.
  Watched& Get(Pass& pass, const Series& series);

  // Of a series that Get has given.
  RunContext& ContextOf(SeriesId series) { return entries_.at(series).context; }

  // Call after each point that its watch is given.
  void Advanced(Pass& pass, const Series& series);

  // Judges the series again from its first run, and records its changes anew. Incidents are left to
  // the caller.
  Watched& Rebuild(Pass& pass, const Series& series);

  // Forgets some if it holds too many.
  void Shrink();

  void Forget(SeriesId series) { entries_.erase(series); }
  void ForgetAll() { entries_.clear(); }

 private:
  struct Entry {
    Watched watched;
    int unsaved_points = 0;
    RunContext context;
  };

  std::unordered_map<SeriesId, Entry> entries_;
};

}  // namespace benchwatch
