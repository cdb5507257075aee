#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/analysis/detector.h"
#include "core/model/incident.h"
#include "core/model/measurement.h"
#include "core/model/views.h"

namespace benchwatch {

// One run, as far as watching needs it.
struct Point {
  RunPlace place;
  Outcome outcome = Outcome::kOk;
  double median = 0;  // Used only if the outcome is ok.
};

// Something that is the matter with a series now.
struct Trouble {
  RunPlace first_bad;
  std::optional<RunPlace> last_good;
  Duration run_spacing{};        // The time between runs when it began.
  std::optional<Change> change;  // For a regression: the latest step down.
  double baseline = 0;
};

// Judges one series: its baseline, and whether it has regressed, gives wrong answers or keeps
// failing. Like the detector, it is a pure function of its settings and the points so far, which
// must come in order of place.
class SeriesWatch {
 public:
  static constexpr int kRunsForBaseline = 10;

  SeriesWatch(Better better, const DetectorSettings& settings) : detector_(better, settings) {}

  // Returns the change that `point` reveals, if any.
  std::optional<Change> Add(const Point& point);

  [[nodiscard]] const std::optional<Trouble>& trouble(IncidentKind kind) const;
  [[nodiscard]] const std::optional<RunPlace>& latest() const { return latest_; }
  [[nodiscard]] Standing standing() const;

  // A checkpoint is disposable: Restore gives nothing for one from another release or from other
  // settings, and the caller then adds the series' points again.
  [[nodiscard]] std::string Checkpoint() const;
  static std::optional<SeriesWatch> Restore(std::string_view checkpoint, Better better,
                                            const DetectorSettings& settings);

 private:
  void FollowOutcome(const Point& point);
  void FollowChange(const Change& change);
  void FollowLevel();
  [[nodiscard]] bool IsWorseThanBaseline(double level) const;
  [[nodiscard]] double TolerancePercent() const;

  // Raise this whenever the method or the members of this class or of Detector change.
  static constexpr std::int64_t kCheckpointVersion = 1;

  std::int64_t version_ = kCheckpointVersion;
  Detector detector_;
  std::optional<RunPlace> latest_;
  std::optional<RunPlace> latest_ok_;
  double baseline_ = 0;
  bool baseline_settling_ = true;  // The baseline still follows the level.
  int oks_in_a_row_ = 0;
  int failures_in_a_row_ = 0;
  Trouble first_failure_;
  std::optional<Trouble> regression_;
  std::optional<Trouble> wrong_answer_;
  std::optional<Trouble> failing_;
};

}  // namespace benchwatch
