#include "core/analysis/series_watch.h"

#include <algorithm>
#include <cstring>
#include <type_traits>

namespace benchwatch {
namespace {

// A level is lasting, and its median settled, after this many runs.
constexpr int kLastingRuns = 30;

// This many failures in a row are an incident, and this many ok runs end one.
constexpr int kConvincingRuns = 3;

// A level within this many spreads of the baseline is as good as the baseline.
constexpr double kToleratedSpreads = 2;

static_assert(std::is_trivially_copyable_v<SeriesWatch>, "a checkpoint is the object's bytes");
static_assert(sizeof(SeriesWatch) <= 2048, "a daemon holds one for every series");

}  // namespace

std::optional<Change> SeriesWatch::Add(const Point& point) {
  FollowOutcome(point);
  latest_ = point.place;
  if (point.outcome != Outcome::kOk) return std::nullopt;
  latest_ok_ = point.place;

  const auto change = detector_.Add(point.place, point.median);
  if (change) FollowChange(*change);
  FollowLevel();
  return change;
}

void SeriesWatch::FollowOutcome(const Point& point) {
  const Trouble from_here{.first_bad = point.place,
                          .last_good = latest_ok_,
                          .run_spacing = point.place.time - latest_.value_or(point.place).time};
  switch (point.outcome) {
    case Outcome::kOk:
      failures_in_a_row_ = 0;
      oks_in_a_row_ = std::min(oks_in_a_row_ + 1, kConvincingRuns);
      if (oks_in_a_row_ == kConvincingRuns) wrong_answer_ = failing_ = std::nullopt;
      break;
    case Outcome::kWrong:
      oks_in_a_row_ = 0;
      if (!wrong_answer_) wrong_answer_ = from_here;
      break;
    case Outcome::kFailed:
    case Outcome::kTimeout:
      oks_in_a_row_ = 0;
      if (failures_in_a_row_ == 0) first_failure_ = from_here;
      failures_in_a_row_ = std::min(failures_in_a_row_ + 1, kConvincingRuns);
      if (failures_in_a_row_ == kConvincingRuns && !failing_) failing_ = first_failure_;
      break;
    case Outcome::kDisturbed:
    case Outcome::kSkipped:
      break;  // These say nothing about the device.
  }
}

void SeriesWatch::FollowChange(const Change& change) {
  if (baseline_settling_) baseline_ = change.before;
  baseline_settling_ = false;
  if (!change.regression || !IsWorseThanBaseline(change.after)) return;
  if (regression_) {
    regression_->change = change;
  } else if (RatioPercent(baseline_, change.after) >= TolerancePercent()) {
    const Duration spacing =
        (change.detected_time - change.first_after.time) / (change.detected_at - change.index);
    regression_ = {.first_bad = change.first_after,
                   .last_good = change.last_before,
                   .run_spacing = spacing,
                   .change = change,
                   .baseline = baseline_};
  }
}

void SeriesWatch::FollowLevel() {
  const bool lasting = detector_.runs_at_level() >= kLastingRuns;
  const bool just_lasted = detector_.runs_at_level() == kLastingRuns;
  if (!baseline_settling_ && !regression_ && !just_lasted) return;

  const double level = detector_.Level();
  if (baseline_settling_ || (just_lasted && !IsWorseThanBaseline(level))) baseline_ = level;
  if (lasting) baseline_settling_ = false;

  if (regression_) {
    // It must also have come most of the way back, or a loss near the tolerance would flap.
    const double fall = RatioPercent(baseline_, regression_->change->after);
    const double left = RatioPercent(baseline_, level);
    if (!IsWorseThanBaseline(level) || left < std::min(TolerancePercent(), fall / 2)) {
      regression_.reset();
    }
  }
}

bool SeriesWatch::IsWorseThanBaseline(double level) const {
  return detector_.better() == Better::kLower ? level > baseline_ : level < baseline_;
}

double SeriesWatch::TolerancePercent() const {
  return std::max(detector_.settings().min_change_percent,
                  kToleratedSpreads * detector_.NoisePercent().value_or(0));
}

const std::optional<Trouble>& SeriesWatch::trouble(IncidentKind kind) const {
  if (kind == IncidentKind::kRegression) return regression_;
  return kind == IncidentKind::kWrongAnswer ? wrong_answer_ : failing_;
}

Standing SeriesWatch::standing() const {
  Standing standing{.runs = detector_.runs(), .regressed = regression_.has_value()};
  if (standing.runs > 0) standing.level = detector_.Level();
  if (standing.runs >= kRunsForBaseline || !baseline_settling_) {
    standing.baseline = baseline_;
    standing.visible_percent = detector_.VisiblePercent();
  } else {
    standing.runs_needed = kRunsForBaseline - standing.runs;
  }
  return standing;
}

std::string SeriesWatch::Checkpoint() const {
  return {reinterpret_cast<const char*>(this), sizeof(*this)};
}

std::optional<SeriesWatch> SeriesWatch::Restore(std::string_view checkpoint, Better better,
                                                const DetectorSettings& settings) {
  SeriesWatch watch(better, settings);
  if (checkpoint.size() != sizeof(watch)) return std::nullopt;
  std::memcpy(&watch, checkpoint.data(), sizeof(watch));
  if (watch.version_ != kCheckpointVersion || watch.detector_.better() != better ||
      watch.detector_.settings() != settings) {
    return std::nullopt;
  }
  return watch;
}

}  // namespace benchwatch
