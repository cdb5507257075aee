#pragma once

#include <cstdint>
#include <functional>

#include "core/analysis/casebook.h"

namespace benchwatch {

// Something that is the matter with a subject now.
struct Concern {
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
struct Moment {
  std::int64_t age = 0;  // The clock by which calm is measured; see Finding::calm_since.
  TimePoint time;        // The time of a series' latest run, or for a host the present.
};

// Files concerns as findings of incidents: one incident for each cause, and the same one for a
// subject that flaps. It compares states, so telling it the same thing twice changes nothing.
class IncidentKeeper {
 public:
  // With `hold_back`, nobody is told of the findings that it opens.
  IncidentKeeper(Casebook& book, TimePoint now, bool hold_back = false)
      : book_(book), now_(now), hold_back_(hold_back) {}

  void Raise(const Concern& concern, Moment moment);

  // Nothing of `kind` is the matter with `subject`. Returns true if a finding stays open all the
  // same, to see whether the calm lasts; call again then.
  bool Clear(IncidentKind kind, const Series& subject, Moment moment,
             Closure closure = Closure::kRecovered);

  // The incident that has the same cause as `finding` and nothing yet on its subject, or else 0.
  IncidentId FindIncidentFor(IncidentKind kind, const Finding& finding);

 private:
  void Update(Case entry, const Concern& concern);
  void Reopen(const Case& earlier, Finding relapse);
  void Close(Case entry, Moment moment, Closure closure);

  Casebook& book_;
  TimePoint now_;
  bool hold_back_;
};

}  // namespace benchwatch
