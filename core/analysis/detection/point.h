#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "core/model/measurement.h"
#include "core/model/views.h"

namespace benchwatch {

// The part of a run that the detector needs.
struct Point {
  RunPlace place;
  Outcome outcome = Outcome::kOk;
  // These two are used only if the outcome is ok.
  Quartiles samples;
  std::int64_t sample_count = 1;
  bool confirmation = false;  // This is an extra run, which only tests a suspicion.
  bool excluded = false;      // It counts for nothing, but its decisions still hold.
  bool history = false;
  Decisions decisions;
  // In thousandths of the device: what an ok run has tested, or what ok runs must test in order to
  // clear a wrong one. It is 0 for a job that does not say how much it tests.
  int coverage = 0;
  bool has_partner = false;  // Its level and outcome may be the partner's doing.
};

inline constexpr int kFullCoverage = 1000;

// `samples` are the measurement's own, in the unit of its series.
Point PointOf(const Measurement& measurement, std::span<const double> samples, RunPlace place);

// All that is known of a run.
struct PlacedRun {
  RunPlace place;
  double median = 0;
  Measurement measurement;
  Placement placement = Placement::kInOrder;
};

inline RunName NameOf(const PlacedRun& run) {
  const Measurement& result = run.measurement;
  return {result.id, result.run, result.commit, result.commit_facts,
          result.time == run.place.time ? std::nullopt : result.time};
}

// The last `most` runs of a series that count, up to and including `last`, oldest first. A run
// counts if it is ok, and not extra, excluded or set aside.
using Lookback = std::function<std::vector<PlacedRun>(RunPlace last, int most)>;

}  // namespace benchwatch
