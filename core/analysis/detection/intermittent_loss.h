#pragma once

#include <cstdint>
#include <optional>

#include "core/analysis/detection/detector.h"
#include "core/analysis/detection/slow_run_history.h"

namespace benchwatch {

// A loss that shows in some runs of a series, while the runs between them are normal.
struct IntermittentLoss {
  std::int64_t first_index = 0;  // The first slow run, counting ok runs from 0.
  double threshold = 0;          // A run that is worse than this value is slow.
  double level = 0;              // The median of the latest slow runs.
  double share = 0;              // The share of the runs that are slow, from 0 to 1.
};

// Finds an intermittent loss in the runs of a Detector, and follows it until it ends. A series that
// has always had slow runs has lost nothing, so the slow runs must be new. Only a series with a
// positive baseline can have such a loss.
class IntermittentLossDetector {
 public:
  enum class Event { kNone, kBegan, kEnded, kBecameSteady };

  // Looks at the latest run of `detector`. Call it once after each run.
  Event Follow(const Detector& detector, double baseline);

  // Forgets the loss, if there is one.
  void Stop() { loss_.reset(); }
  // Forgets the earlier runs, and learns from the latest runs of `detector` how often a run is
  // slow.
  void AcceptNoise(const Detector& detector);

  [[nodiscard]] const std::optional<IntermittentLoss>& loss() const { return loss_; }
  // Whether there is a loss, and `value` would be one of its slow runs.
  [[nodiscard]] bool IsSlow(double value, const Detector& detector) const;
  // While there is a loss or when it has just become steady, how many of the latest runs are slow.
  [[nodiscard]] int slow_in_a_row() const { return slow_in_a_row_; }

 private:
  friend struct CheckpointFields;

  [[nodiscard]] std::optional<IntermittentLoss> Find(const Detector& detector,
                                                     double baseline) const;
  Event FollowLoss(const Detector& detector);

  SlowRunHistory history_;  // It counts the runs that are too old for a new loss.
  std::optional<IntermittentLoss> loss_;
  // The runs since the loss began, and the slow ones among them. Old runs fade out of both.
  double runs_ = 0;
  double slow_runs_ = 0;
  int slow_in_a_row_ = 0;
  int normal_in_a_row_ = 0;
};

}  // namespace benchwatch
