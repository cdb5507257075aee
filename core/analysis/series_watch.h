#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/analysis/level_watch.h"
#include "core/analysis/outcome_watch.h"

namespace benchwatch {

// All that is remembered of one series. It is a pure function of its settings and the points so
// far, which must come in order of place.
class SeriesWatch {
 public:
  SeriesWatch(Better better, const DetectorSettings& settings) : levels_(better, settings) {}

  // `lookback` must know `point` already.
  LevelNews Add(const Point& point, const Lookback& lookback);

  [[nodiscard]] const LevelWatch& levels() const { return levels_; }
  [[nodiscard]] const OutcomeWatch& outcomes() const { return outcomes_; }
  [[nodiscard]] const std::optional<RunPlace>& latest() const { return latest_; }
  // Of the latest scheduled run. An excluded one counts as skipped.
  [[nodiscard]] Outcome outcome() const { return outcome_; }
  // How many scheduled runs it has seen, of any outcome.
  [[nodiscard]] std::int64_t age() const { return age_; }
  [[nodiscard]] bool HasConcern() const;

  // A checkpoint is disposable: Restore gives nothing for one from another release or from other
  // settings, and the caller then adds the series' points again.
  [[nodiscard]] std::string Checkpoint() const;
  static std::optional<SeriesWatch> Restore(std::string_view checkpoint, Better better,
                                            const DetectorSettings& settings);

 private:
  // Raise this whenever the method or the members of this class or of its parts change.
  static constexpr std::int64_t kCheckpointVersion = 1;

  std::int64_t version_ = kCheckpointVersion;
  std::int64_t age_ = 0;
  std::optional<RunPlace> latest_;
  Outcome outcome_ = Outcome::kOk;
  LevelWatch levels_;
  OutcomeWatch outcomes_;
};

}  // namespace benchwatch
