#pragma once

#include <span>

#include "core/analysis/incident_keeper.h"
#include "core/analysis/records.h"
#include "core/analysis/series_watch.h"

namespace benchwatch {

// A series that is being judged.
struct Watched {
  SeriesWatch watch;
  bool at_rest = false;  // Nothing is on record against it, so a good run needs no look-up.
};

// For runs that are judged after later ones were stored, when it is too late to ask for extra runs.
struct Hindsight {
  // The series' findings from when these runs were judged before.
  std::span<const Case> on_record;
};

// Turns the runs of a series, and the decisions about it, into changes and findings. The daemon and
// `benchwatch detect` both use it. Comparing series with each other is the PeerTracker's job.
class Judge {
 public:
  Judge(Records& records, Casebook& book, IncidentKeeper& keeper,
        std::optional<Hindsight> hindsight = std::nullopt)
      : records_(records), book_(book), keeper_(keeper), hindsight_(hindsight) {}

  // Takes the series' next run, which is in the records already, and then its decisions.
  void Follow(const Series& series, Watched& watched, const Point& point);

  // Takes decisions as of the series' latest run.
  void Decide(const Series& series, Watched& watched, Decisions decisions);

  // Makes the incidents agree with `watched`. Calling it again repeats nothing.
  void Reconcile(const Series& series, Watched& watched);

 private:
  bool ReconcileRegression(const Series& series, const SeriesWatch& watch);
  bool ReconcileSpell(IncidentKind kind, const Series& series, const SeriesWatch& watch,
                      const std::optional<BadSpell>& spell);
  void CheckCounters(const Series& series, const SeriesWatch& watch);
  ExtraRuns ExtraRunsInHindsight(const Series& series, const SeriesWatch& watch);
  [[nodiscard]] const Finding* FindOnRecord(const SeriesWatch& watch) const;

  Records& records_;
  Casebook& book_;
  IncidentKeeper& keeper_;
  std::optional<Hindsight> hindsight_;
};

}  // namespace benchwatch
