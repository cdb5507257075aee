#pragma once

#include "core/analysis/incident_keeper.h"
#include "core/analysis/records.h"
#include "core/analysis/series_watch.h"

namespace benchwatch {

// A series that is being judged.
struct Watched {
  SeriesWatch watch;
  bool at_rest = false;  // Nothing is on record against it, so a good run needs no look-up.
};

// Turns runs into changes and incidents. The daemon and `benchwatch detect` both use it.
class Judge {
 public:
  Judge(Records& records, Casebook& book, TimePoint now)
      : records_(records), book_(book), keeper_(book, now) {}

  // Takes the series' next run, which is in the records already.
  void Follow(const Series& series, Watched& watched, const Point& point);

  // Only adds the run to `watch` and records its changes, as for history.
  void Learn(const Series& series, SeriesWatch& watch, const Point& point);

  // Makes the incidents agree with `watched`. Calling it again repeats nothing.
  void Reconcile(const Series& series, Watched& watched);

 private:
  bool ReconcileRegression(const Series& series, const SeriesWatch& watch);
  bool ReconcileSpell(IncidentKind kind, const Series& series, const SeriesWatch& watch,
                      const std::optional<BadSpell>& spell);
  void CheckCounters(const Series& series, const SeriesWatch& watch);
  void CompareWithPeers(const Series& series, const SeriesWatch& watch);
  void ReconcilePeer(const std::string& group, PeerLevel level, std::span<const PeerLevel> peers,
                     const Detector& detector);

  Records& records_;
  Casebook& book_;
  IncidentKeeper keeper_;
};

}  // namespace benchwatch
