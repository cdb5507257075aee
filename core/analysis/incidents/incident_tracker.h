#pragma once

#include <cstdint>
#include <functional>

#include "core/analysis/incidents/incident_store.h"

namespace benchwatch {

// A problem that a series, a device or a host has now.
struct FindingReport {
  IncidentKind kind = IncidentKind::kRegression;
  Finding finding;  // Its series, first bad run, gap and change are enough until it is described.
  // A report that is not convincing keeps an open finding open, but opens none.
  bool convincing = true;
  // Adds the evidence, which may be costly. Optional.
  std::function<void(Finding&)> describe;
  // Whether the start and the evidence of the open finding should be replaced by this report's. If
  // this is absent, they never do.
  std::function<bool(const Finding& open)> replaces;
  // Whether the latest run no longer has this difference. Optional.
  std::function<bool(const Difference&)> is_undone;
};

// The latest state of a subject, which decides whether and when its findings end.
struct SubjectState {
  std::int64_t age = 0;  // It is in the unit of Finding::calm_since.
  TimePoint time;        // The time of a series' latest run, or for a host the present.
  std::optional<double> fresh_median;  // The median of that run, if it is ok and was not imported.
};

// An import never closes a finding that people have been told of. The finding only ends, and closes
// with the next fresh run that agrees.
inline bool AwaitsFreshRun(const Finding& finding) { return finding.ended && !finding.closed; }
inline bool HasEnded(const Finding& finding) { return finding.ended || finding.closed; }

// Opens, updates and closes findings, with one incident for each cause and the same incident for a
// subject that flaps. It compares states, so telling it the same thing twice changes nothing.
class IncidentTracker {
 public:
  // While `importing`, nobody is told of the findings that it opens.
  IncidentTracker(IncidentStore& incident_store, TimePoint now, bool importing = false)
      : incident_store_(incident_store), now_(now), importing_(importing) {}

  [[nodiscard]] bool importing() const { return importing_; }
  // From now on it acts as it does while importing.
  void HoldBack() { importing_ = true; }

  void Report(const FindingReport& report, SubjectState latest);

  // Reports that `subject` has no problem of `kind`. Returns true if a finding stays open all the
  // same, to see whether the calm lasts; call again then.
  bool Clear(IncidentKind kind, const Series& subject, SubjectState latest,
             Closure closure = Closure::kRecovered);

  std::optional<Finding> FindOpen(IncidentKind kind, const Series& subject);

  // The incident that has the same cause as `finding` and nothing yet on its subject, or else 0.
  IncidentId FindIncidentFor(IncidentKind kind, const Finding& finding);

 private:
  void Update(IncidentFinding entry, const FindingReport& report);
  void Reopen(const IncidentFinding& earlier, Finding relapse);
  bool ClearOne(IncidentFinding entry, SubjectState latest, Closure closure);
  // Returns false if the finding has only ended, and awaits a fresh run.
  bool Close(IncidentFinding entry, SubjectState latest, Closure closure);

  IncidentStore& incident_store_;
  TimePoint now_;
  bool importing_;
};

}  // namespace benchwatch
