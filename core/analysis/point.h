#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "core/model/measurement.h"
#include "core/model/views.h"

namespace benchwatch {

// One run, as far as watching needs it.
struct Point {
  RunPlace place;
  Outcome outcome = Outcome::kOk;
  // These two are used only if the outcome is ok.
  Quartiles samples;
  std::int64_t sample_count = 1;
  bool confirmation = false;  // An extra run. It tests a suspicion, and teaches nothing.
  // What holds after this run is normal, because it was accepted or is imported history.
  bool accepts_level = false;
  bool accepts_outcomes = false;
};

// All that is known of a run.
struct PlacedRun {
  RunPlace place;
  double median = 0;
  Measurement measurement;
};

inline RunName NameOf(const PlacedRun& run) {
  return {run.measurement.id, run.measurement.run, run.measurement.commit};
}

// The last `most` runs of a series that count, up to and including `last`, oldest first. A run
// counts if it is ok, not extra and not excluded.
using Lookback = std::function<std::vector<PlacedRun>(RunPlace last, int most)>;

}  // namespace benchwatch
