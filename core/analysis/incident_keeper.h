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
  bool fresh = true;                       // What is recorded of it should be described anew.
  std::function<void(Finding&)> describe;  // Adds the evidence, which may be costly. Optional.
};

// Files concerns as findings of incidents: one incident for each cause, and the same one for a
// subject that flaps. It compares states, so telling it the same thing twice changes nothing.
//
// `age` is the clock by which calm is measured; see Finding::calm_since.
class IncidentKeeper {
 public:
  IncidentKeeper(Casebook& book, TimePoint now) : book_(book), now_(now) {}

  void Raise(const Concern& concern, std::int64_t age);

  // Nothing of `kind` is the matter with `subject`. Returns true if a finding stays open all the
  // same, to see whether the calm lasts; call again then.
  bool Clear(IncidentKind kind, const Series& subject, std::int64_t age,
             Closure closure = Closure::kRecovered);

 private:
  void Update(Case entry, const Concern& concern);
  void File(IncidentKind kind, const Finding& finding);
  void Close(Case entry, std::int64_t age, Closure closure);

  Casebook& book_;
  TimePoint now_;
};

}  // namespace benchwatch
