#pragma once

#include <optional>

#include "core/analysis/detection/detector.h"
#include "core/analysis/detection/intermittent_loss.h"
#include "core/analysis/detection/point.h"
#include "core/analysis/detection/suspicion.h"

namespace benchwatch {

// A loss is much larger than another if it is this many times as large.
inline constexpr double kMuchLarger = 3;

// A series is worse than people expect.
struct Regression {
  RunPlace first_bad;
  std::int64_t first_bad_index = 0;
  Shift shift;  // The latest step down.
  double expected = 0;
  double level = 0;
  int confirmed_by = 0;       // How many extra runs confirmed it.
  bool contradicted = false;  // Extra runs did not show it.
  bool provisional = false;   // So far only extra runs show it.
  std::int64_t found_at = 0;  // The run that showed it, or that it had become much larger.
  // Set if the loss is intermittent: the share of runs since `first_bad` that are slow, from 0
  // to 1. `level` is then the median of the slow runs alone.
  std::optional<double> slow_share;
};

// What a run has revealed of a series' level.
struct LevelUpdate {
  std::optional<Change> change;
  std::optional<RunPlace> withdrawn;  // The first run of a change that did not last.
};

// Follows the ok runs of one series: its level, its baseline, whether it has regressed, and whether
// extra runs are wanted.
class BaselineTracker {
 public:
  static constexpr int kRunsForBaseline = 10;

  BaselineTracker(Better better, const DetectorSettings& settings) : detector_(better, settings) {}

  LevelUpdate Add(const Point& point, const Lookback& lookback);

  // Makes the present level the baseline. If the latest runs prove to be the start of a loss, that
  // loss is accepted too.
  void Accept();
  // Makes the present level of old history the baseline. A better level soon replaces it.
  void AcceptHistory();

  [[nodiscard]] const Detector& detector() const { return detector_; }
  [[nodiscard]] const std::optional<Regression>& regression() const { return regression_; }
  [[nodiscard]] const std::optional<Suspicion>& suspicion() const { return suspicion_; }
  // The median of the latest run that it has learned from.
  [[nodiscard]] std::optional<double> latest() const {
    return detector_.runs() > 0 ? std::optional(latest_) : std::nullopt;
  }
  [[nodiscard]] std::optional<double> baseline() const;
  [[nodiscard]] Standing standing() const;

  // How many standard errors the regression is below the baseline. It grows while that lasts.
  [[nodiscard]] double Strength() const;

 private:
  friend struct CheckpointFields;

  LevelUpdate AddScheduled(const Point& point, const Lookback& lookback);
  LevelUpdate AddExtra(const Point& point, const Lookback& lookback);
  [[nodiscard]] std::optional<Shift> TestByRule(const Point& point, const Lookback& lookback) const;
  void ReportShift(const Shift& shift, const Point& point, const Lookback& lookback,
                   LevelUpdate& update);
  [[nodiscard]] Shift FromBaseline(Shift shift) const;
  void BeginIntermittentLoss(const Point& point, const Lookback& lookback, LevelUpdate& update);
  void AdoptLevel();
  [[nodiscard]] bool WasAccepted(const Shift& shift) const;
  void MoveBaseline(double level);
  void FollowShift(const Shift& shift);
  void BeginRegression(const Shift& shift);
  void FollowLevel(double value, LevelUpdate& update);
  void FollowSuspicion(const Point& point);
  [[nodiscard]] std::optional<double> SuspectThreshold(double value) const;
  [[nodiscard]] double Level() const;
  [[nodiscard]] double Expected(double level) const;
  // The loss as a RatioPercent. It is 0 if `level` is no worse than expected.
  [[nodiscard]] double LossAt(double level) const;
  // Whether `shift` leaves the series worse than expected, by enough to report.
  [[nodiscard]] bool IsLoss(const Shift& shift) const;
  // Whether the loss at `level` is much larger than the regression, which must exist.
  [[nodiscard]] bool IsMuchWorse(double level) const;
  [[nodiscard]] double TolerancePercent() const;
  [[nodiscard]] Method method() const { return detector_.settings().method; }

  Detector detector_;
  IntermittentLossDetector intermittent_;
  double latest_ = 0;
  RunPlace latest_shift_;
  double baseline_ = 0;
  bool baseline_settling_ = true;     // The baseline still follows the level.
  bool baseline_is_history_ = false;  // Only old history has shown the baseline.
  std::int64_t accepted_runs_ = 0;    // How many runs there were at the latest call of Accept.
  double accepted_value_ = 0;         // The last of those runs.
  std::optional<Regression> regression_;
  int good_in_a_row_ = 0;
  std::optional<Suspicion> suspicion_;
  // Each refuted suspicion doubles the number of runs for which no single run is suspected.
  int refutations_ = 0;
  std::int64_t refuted_at_ = 0;
};

}  // namespace benchwatch
