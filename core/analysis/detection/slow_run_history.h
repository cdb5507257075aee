#pragma once

#include <array>
#include <cstdint>

#include "core/analysis/detection/detector.h"

namespace benchwatch {

// How much worse than the positive `normal` a value is, as a logarithm. It is negative for a better
// value, and finite even for one that is not positive.
double LogLoss(Direction worse, double normal, double value);

// Remembers, over a few hundred runs, how often a run of a series was slower than those just after
// it, and by how much. Old runs fade out, so the counts are not whole numbers.
class SlowRunHistory {
 public:
  // Counts the runs of `detector` from next_run() up to, but not including, `end`.
  void CountUpTo(const Detector& detector, std::int64_t end);
  // Leaves the runs before `end` out of the counts.
  void SkipUpTo(std::int64_t end) { next_run_ = end; }

  [[nodiscard]] std::int64_t next_run() const { return next_run_; }
  [[nodiscard]] double runs() const { return runs_; }
  // How many runs were slower by about `loss`, a logarithm, or by more.
  [[nodiscard]] double RunsSlowerBy(double loss) const;

 private:
  friend struct CheckpointFields;

  static constexpr int kBuckets = 24;

  static int BucketOf(double loss);

  std::int64_t next_run_ = 0;
  float runs_ = 0;
  std::array<float, kBuckets> counts_{};
};

}  // namespace benchwatch
