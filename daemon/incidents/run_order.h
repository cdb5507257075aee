#pragma once

#include <optional>
#include <string>
#include <unordered_map>

#include "core/analysis/order/head_tracker.h"
#include "daemon/store/store.h"

namespace benchwatch::daemon {

// Keeps the stored runs of each series in the order of their commits. It remembers the head of each
// series that it has arranged, so that a run which comes in order needs no look-up.
class RunOrder {
 public:
  // Whether Append can be used for the series.
  [[nodiscard]] bool Knows(SeriesId series) const { return heads_.contains(series); }

  // Takes a run with a commit that has just been stored, and returns its placement if it stays at
  // the end of its series. Otherwise the caller must call Arrange before any other call for it.
  std::optional<Placement> Append(Store& store, SeriesId series, const CommitRun& run);

  // Moves each run of the series to where it belongs. Returns the earliest place that a run has
  // left or taken, or at which its placement has changed. The series must be judged again from it.
  std::optional<RunPlace> Arrange(Store& store, SeriesId series);

  // Whether the series is ordered by ancestry, and `commit` is not its head.
  [[nodiscard]] bool IsBehindHead(SeriesId series, const std::string& commit) const;

  void Forget(SeriesId series);
  void ForgetAll();
  // Forgets some series if it remembers too many commits.
  void Shrink();

 private:
  std::unordered_map<SeriesId, HeadTracker> heads_;
  std::size_t commits_ = 0;  // In all of `heads_`.
};

}  // namespace benchwatch::daemon
