#pragma once

#include <unordered_map>
#include <unordered_set>

#include "core/analysis/incidents/revision.h"
#include "daemon/incidents/known_series.h"
#include "daemon/incidents/run_order.h"
#include "daemon/incidents/write_transaction.h"

namespace benchwatch::daemon {

// The state of a series as of its last stored run: from its checkpoint and the runs since, or else
// from all of its runs. Writes nothing.
SeriesState ReadSeriesState(Store& store, const Series& series, const Rules& rules);

// The states of the series that have been used since the daemon started. Each call leaves all that
// is stored about the series in agreement with its runs: its checkpoints, standing, changes,
// findings and level among its peers. Only PeerTracker::Compare is left to the caller.
class SeriesStateCache {
 public:
  using FreshSpan = std::optional<std::pair<TimePoint, TimePoint>>;

  // As of the series' last stored run. The reference stays valid until that series is forgotten.
  AnalyzedSeries& Get(WriteTransaction& transaction, const Series& series);

  // The series must have been loaded by Get.
  SeriesMemo& MemoOf(SeriesId series) { return entries_.at(series).memo; }

  // Analyses a run that was just stored and is the latest of its series, which Get must have
  // loaded.
  void Follow(WriteTransaction& transaction, const Series& series, const Point& point);

  // Stores and carries out decisions as of the series' latest run.
  void Decide(WriteTransaction& transaction, const Series& series, Decisions decisions);

  // Judges the series again, from its last checkpoint before the run at `changed`, which is new or
  // has changed. `fresh` is as in a Revision.
  void Reanalyze(WriteTransaction& transaction, const Series& series, RunPlace changed,
                 const FreshSpan& fresh = {});

  // The same after results of only old commits. They count like an import: nobody is told of what
  // they reveal, and they close nothing that people have been told of.
  void ReanalyzeQuietly(WriteTransaction& transaction, const Series& series, RunPlace changed);

  // Reanalyze for runs that were edited or deleted, which may change the order of the others.
  void Rearrange(WriteTransaction& transaction, const Series& series, RunPlace changed);

  // Get must have loaded a series before this is used for it.
  RunOrder& order() { return order_; }

  KnownSeries& known_series() { return known_series_; }

  // Judges the series again if its checkpoint is missing, or is from other rules or another
  // release. Returns how many runs that took.
  std::int64_t BringUpToDate(WriteTransaction& transaction, const Series& series);

  // Call before any other call of a write.
  void BeginWrite(const Store& store);
  // Drops some states if the cache holds too many.
  void Shrink();

  void Forget(SeriesId series);
  // Forgets the series that the latest transaction has used.
  void ForgetUsed();
  void ForgetAll();

 private:
  struct Entry {
    AnalyzedSeries analyzed;
    int unsaved_points = 0;
    SeriesMemo memo;
  };

  AnalyzedSeries& Rebuild(WriteTransaction& transaction, const Series& series);
  AnalyzedSeries& AnalyzeFrom(WriteTransaction& transaction, const Series& series,
                              const std::optional<Checkpoint>& start, Revision revision);

  std::unordered_map<SeriesId, Entry> entries_;
  RunOrder order_;
  KnownSeries known_series_;
  std::int64_t transaction_ = 0;
  std::unordered_set<SeriesId> used_;  // The series that it has used.
};

}  // namespace benchwatch::daemon
