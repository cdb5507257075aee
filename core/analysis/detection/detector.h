#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>

#include "core/analysis/detection/clear_step.h"
#include "core/analysis/detection/settings.h"
#include "core/analysis/detection/start_search.h"
#include "core/model/change.h"
#include "core/model/series.h"

namespace benchwatch {

// Finds lasting shifts in one series, from one value for each run. It is a pure function of its
// settings and the values so far: it reads no clock, and its size is fixed.
// docs/internals/detection.md describes the method.
class Detector {
 public:
  // What a run has revealed.
  struct Update {
    std::optional<Shift> shift;  // Its places and its time are not set.
    bool withdrawn = false;      // The last shift was only a burst.
  };

  Detector(Better better, const DetectorSettings& settings)
      : better_(better), settings_(settings) {}

  // Takes the median of the next ok run and, if it has enough samples, their interquartile range.
  Update Add(double value, std::optional<double> scatter = std::nullopt);

  // Takes the next ok run without learning from it. The caller must give a run to Add at least once
  // in every kWindowRuns.
  void AddAside(double value);
  // Sets aside the runs from number `first` on that are worse than `threshold`, and starts a level
  // of the others. Returns the shift from the others to the runs set aside. There must be some of
  // each.
  Shift SetAsideWorse(std::int64_t first, double threshold);
  // Starts a level at run `first`, with the runs since then that were set aside.
  Shift StartLevelAt(std::int64_t first);
  // Counts every run that was set aside as noise again.
  void RestoreRuns();
  // Makes sure that the latest shift is never withdrawn.
  void KeepLatestShift() { may_withdraw_ = false; }

  [[nodiscard]] Better better() const { return better_; }
  [[nodiscard]] const DetectorSettings& settings() const { return settings_; }
  [[nodiscard]] std::int64_t runs() const { return runs_; }
  [[nodiscard]] std::int64_t runs_at_level() const { return runs_ - level_start_; }

  // The calls below need at least one run.

  // The value of run number `run`, which must be one of the latest kWindowRuns.
  [[nodiscard]] double ValueOf(std::int64_t run) const { return ring_.values[run % kWindowRuns]; }
  // Whether a shift that still stands began with `run`, which must also be one of the latest
  // kWindowRuns.
  [[nodiscard]] bool StartsLevel(std::int64_t run) const {
    return ring_.starts_level[run % kWindowRuns];
  }
  [[nodiscard]] Direction WorseDirection() const {
    return better_ == Better::kLower ? Direction::kAbove : Direction::kBelow;
  }
  // The median of the latest runs since the last change.
  [[nodiscard]] double Level() const;
  // The smallest step that three runs would reveal, in percent, if that can be said yet.
  [[nodiscard]] std::optional<double> VisiblePercent() const;

  // The next three calls leave out the latest `suspects` runs, unless that would leave none.

  // The run-to-run spread on the worse side, in percent of the level. It is widened while few runs
  // stand behind it.
  [[nodiscard]] double NoisePercent(std::int64_t suspects = 0) const;
  // How much wider that is than the jitter between neighbours would make it: about 1 for
  // independent noise, and up to 2 for a series that wanders or has several levels.
  [[nodiscard]] double SpreadOverJitter(std::int64_t suspects) const;
  // The shift from the level to `values`, which are runs that it has not been given.
  [[nodiscard]] Shift ShiftTo(std::span<const double> values, std::int64_t suspects) const;

 private:
  friend struct CheckpointFields;

  [[nodiscard]] RunWindow Window() const;
  [[nodiscard]] int EndWithout(const RunWindow& window, std::int64_t suspects) const;
  bool WithdrawBurst(const RunWindow& window);
  [[nodiscard]] std::optional<int> FindStepBehindDrift(const RunWindow& window) const;
  [[nodiscard]] bool HasDrifted(const RunWindow& window) const;
  [[nodiscard]] double LeastKernelWidth() const;
  void RestartSearch();
  Shift StartLevel(std::int64_t first, bool gradual = false);

  Better better_;
  DetectorSettings settings_;
  std::int64_t runs_ = 0;
  std::int64_t level_start_ = 0;
  double anchor_ = 0;  // Where the level was in its first runs.
  // While a shift may still prove to be a burst, these keep the start and anchor from before it.
  bool may_withdraw_ = false;
  std::int64_t earlier_start_ = 0;
  double earlier_anchor_ = 0;
  double step_level_ = 0;  // Where the latest shift led.
  RunRing ring_;
  std::array<double, kQuickRuns> scatters_{};  // By run number; infinite if unknown.
  StartSearch search_;
};

}  // namespace benchwatch
