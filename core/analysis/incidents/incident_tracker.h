#pragma once

#include <cstdint>
#include <functional>

#include "core/analysis/incidents/incident_store.h"

namespace benchwatch {

// Something that is the matter with a subject now.
struct FindingReport {
  IncidentKind kind = IncidentKind::kRegression;
  Finding finding;  // Its series, first bad run, gap and change are enough until it is described.
  // If not, it only keeps an incident open, and starts none.
  bool convincing = true;
  // Adds the evidence, which may be costly. Optional.
  std::function<void(Finding&)> describe;
  // Whether the start and the evidence of the open finding should give way to this concern's. If
  // this is absent, they never do.
  std::function<bool(const Finding& open)> replaces;
};

// How far a subject has come.
struct SubjectAge {
  std::int64_t age = 0;  // The clock by which calm is measured; see Finding::calm_since.
  TimePoint time;        // The time of a series' latest run, or for a host the present.
};

// Files concerns as findings of incidents: one incident for each cause, and the same one for a
// subject that flaps. It compares states, so telling it the same thing twice changes nothing.
class IncidentTracker {
 public:
  // With `hold_back`, nobody is told of the findings that it opens.
  IncidentTracker(IncidentStore& incident_store, TimePoint now, bool hold_back = false)
      : incident_store_(incident_store), now_(now), hold_back_(hold_back) {}

  void Raise(const FindingReport& report, SubjectAge moment);

  // Nothing of `kind` is the matter with `subject`. Returns true if a finding stays open all the
  // same, to see whether the calm lasts; call again then.
  bool Clear(IncidentKind kind, const Series& subject, SubjectAge moment,
             Closure closure = Closure::kRecovered);

  // The incident that has the same cause as `finding` and nothing yet on its subject, or else 0.
  IncidentId FindIncidentFor(IncidentKind kind, const Finding& finding);

 private:
  void Update(IncidentFinding entry, const FindingReport& report);
  void Reopen(const IncidentFinding& earlier, Finding relapse);
  void Close(IncidentFinding entry, SubjectAge moment, Closure closure);

  IncidentStore& incident_store_;
  TimePoint now_;
  bool hold_back_;
};

}  // namespace benchwatch
