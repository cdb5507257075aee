#pragma once

#include <span>

#include "core/analysis/detection/series_state.h"
#include "core/analysis/incidents/incident_tracker.h"
#include "core/analysis/incidents/series_store.h"

namespace benchwatch {

// A series that is being judged.
struct AnalyzedSeries {
  SeriesState state;
  bool has_no_findings = false;  // It has no open finding, so a good run needs no look-up.
};

// For runs that are judged after later ones were stored, when it is too late to ask for extra runs.
struct Reanalysis {
  // The series' findings from when these runs were judged before.
  std::span<const IncidentFinding> on_record;
};

// Turns the runs of a series, and the decisions about it, into changes and findings. The daemon and
// `benchwatch detect` both use it. Comparing series with each other is the PeerTracker's job.
class SeriesAnalyzer {
 public:
  SeriesAnalyzer(SeriesStore& series_store, IncidentStore& incident_store, IncidentTracker& tracker,
                 std::optional<Reanalysis> reanalysis = std::nullopt)
      : series_store_(series_store),
        incident_store_(incident_store),
        tracker_(tracker),
        reanalysis_(reanalysis) {}

  // Takes the series' next run, which is already stored, and then its decisions.
  void Follow(const Series& series, AnalyzedSeries& analyzed, const Point& point);

  // Takes decisions as of the series' latest run.
  void Decide(const Series& series, AnalyzedSeries& analyzed, Decisions decisions);

  // Makes the incidents agree with `analyzed`. Calling it again repeats nothing.
  void Reconcile(const Series& series, AnalyzedSeries& analyzed);

 private:
  bool ReconcileRegression(const Series& series, const SeriesState& state);
  bool ReconcileStreak(IncidentKind kind, const Series& series, const SeriesState& state,
                       const std::optional<FailureStreak>& streak);
  void CheckCounters(const Series& series, const SeriesState& state);
  ExtraRuns ExtraRunsInReanalysis(const Series& series, const SeriesState& state);
  [[nodiscard]] const Finding* FindOnRecord(const SeriesState& state) const;

  SeriesStore& series_store_;
  IncidentStore& incident_store_;
  IncidentTracker& tracker_;
  std::optional<Reanalysis> reanalysis_;
};

}  // namespace benchwatch
