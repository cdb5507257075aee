#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/analysis/detection/baseline_tracker.h"
#include "core/analysis/detection/failure_counter.h"

namespace benchwatch {

// Where a series stood when it was last due to be compared with its peers.
struct SettledLevel {
  RunPlace place;
  double baseline = 0;
  double best = 0;  // The better of the baseline and the level.
  double noise_percent = 0;
};

// All that is remembered of one series. It is a pure function of its settings and the points so
// far, which must come in order of place.
class SeriesState {
 public:
  SeriesState(Better better, const DetectorSettings& settings) : levels_(better, settings) {}

  // Takes the run of `point`, which `lookback` must know already. Its decisions are left to Decide.
  LevelUpdate Add(const Point& point, const Lookback& lookback);
  void Decide(Decisions decisions);

  [[nodiscard]] const BaselineTracker& levels() const { return levels_; }
  [[nodiscard]] const FailureCounter& outcomes() const { return outcomes_; }

  // How many points it has been given, and the last of them. Only these two see excluded runs.
  [[nodiscard]] std::int64_t points() const { return points_; }
  [[nodiscard]] const std::optional<RunPlace>& position() const { return position_; }

  [[nodiscard]] const std::optional<RunPlace>& latest() const { return latest_; }
  // The outcome of the latest scheduled run.
  [[nodiscard]] Outcome outcome() const { return outcome_; }
  // How many scheduled runs it has seen, of any outcome.
  [[nodiscard]] std::int64_t age() const { return age_; }

  // The time of the first run that is not old history. Every level and outcome before that run is
  // accepted. Every later run is judged, whether it is marked as history or not.
  [[nodiscard]] const std::optional<TimePoint>& live_since() const { return live_since_; }
  // The time of the last run of that accepted history, if there is any.
  [[nodiscard]] const std::optional<TimePoint>& history_until() const { return history_until_; }
  [[nodiscard]] bool latest_is_history() const { return latest_is_history_; }
  [[nodiscard]] bool retired() const { return retired_; }
  // Whether the series can have findings of its own.
  [[nodiscard]] bool is_live() const { return live_since_ && !retired_; }
  [[nodiscard]] bool HasProblem() const;

  // Absent until there is a baseline, and for a series that is judged by fixed limits.
  [[nodiscard]] const std::optional<SettledLevel>& settled() const { return settled_; }
  [[nodiscard]] bool may_differ_from_peers() const { return may_differ_from_peers_; }

  // A checkpoint is disposable: Restore gives nothing for one from another release or from other
  // settings, and the caller then adds the series' points again.
  [[nodiscard]] std::string Checkpoint() const;
  static std::optional<SeriesState> Restore(std::string_view checkpoint, Better better,
                                            const DetectorSettings& settings);

 private:
  friend struct CheckpointFields;

  void AcceptHistory();
  void Settle();

  std::int64_t points_ = 0;
  std::int64_t age_ = 0;
  std::optional<RunPlace> position_;
  std::optional<RunPlace> latest_;
  std::optional<TimePoint> live_since_;
  std::optional<TimePoint> history_until_;
  std::optional<SettledLevel> settled_;
  Outcome outcome_ = Outcome::kOk;
  bool latest_is_history_ = false;
  bool retired_ = false;
  bool may_differ_from_peers_ = false;
  BaselineTracker levels_;
  FailureCounter outcomes_;
};

}  // namespace benchwatch
