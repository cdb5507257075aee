#pragma once

#include <array>
#include <cstdint>

#include "core/analysis/detection/run_window.h"

namespace benchwatch {

// A level is at least this many runs long; anything shorter is a burst.
inline constexpr int kShortestLevel = 6;

// Weighs each run of the window as the start of the present level. Every start predicts the next
// run from a kernel density of the runs since, so that it expects noise with several levels,
// and keeps the log-likelihood of all runs so far.
class StartSearch {
 public:
  struct Best {
    int position = 0;
    double lead = 0;  // In nats, over every start that is at least a shortest level earlier.
  };

  // Takes the last run of `window`. No kernel is narrower than `least_width`.
  void Add(const RunWindow& window, double least_width);

  // Passes over the next run, which is set aside.
  void Skip(std::int64_t run);
  // Forgets all scores, and takes the runs of `window` again from position `first`. This is needed
  // after runs that it has already taken were set aside, or the other way round.
  void Restart(const RunWindow& window, int first, double least_width);

  // Drops the possible starts before `run`, which then stands for all of them.
  void Settle(std::int64_t run);

  // Only starts that are at least kShortestLevel runs ago are considered.
  [[nodiscard]] Best FindBest(const RunWindow& window) const;

 private:
  friend struct CheckpointFields;

  // Adds the run at position `last` to the score of every start up to it.
  void Score(const RunWindow& window, int last, double least_width);
  // The position of the best start that is a whole level before `end`, or else of the oldest.
  [[nodiscard]] int FindBestBefore(const RunWindow& window, int end) const;
  float& ScoreOf(std::int64_t run) { return scores_[run % kWindowRuns]; }
  [[nodiscard]] float ScoreOf(std::int64_t run) const { return scores_[run % kWindowRuns]; }

  std::int64_t oldest_ = 0;  // It also stands for all starts before it.
  std::array<float, kWindowRuns> scores_{};
};

}  // namespace benchwatch
