#include "core/analysis/detection/series_state.h"

#include <algorithm>

namespace benchwatch {
namespace {

constexpr int kRunsBetweenPeerChecks = 64;

// A young series is compared more often, because its baseline is still settling.
bool IsTimeForPeers(std::int64_t runs) {
  return runs % kRunsBetweenPeerChecks == 0 || (runs <= 3 * BaselineTracker::kRunsForBaseline &&
                                                runs % BaselineTracker::kRunsForBaseline == 0);
}

}  // namespace

static_assert(sizeof(SeriesState) <= 2048, "a daemon holds one for every series");

LevelUpdate SeriesState::Add(const Point& point, const Lookback& lookback) {
  ++points_;
  position_ = point.place;
  if (point.excluded) return {};

  latest_is_history_ = point.history;
  if (!point.history) retired_ = false;
  if (point.has_partner) {
    latest_ = point.place;
    outcome_ = point.outcome;
    return {};
  }
  const bool was_measured =
      point.outcome != Outcome::kSkipped && point.outcome != Outcome::kDisturbed;
  if (!point.history && was_measured && !live_since_) live_since_ = point.place.time;
  if (point.history && !live_since_) history_until_ = point.place.time;
  outcomes_.Add(point, point.place.time - latest_.value_or(point.place).time);
  latest_ = point.place;
  if (!point.confirmation) {
    ++age_;
    outcome_ = point.outcome;
  }

  const Detector& detector = levels_.detector();
  const std::int64_t runs_at_level = detector.runs_at_level();
  const LevelUpdate update =
      point.outcome == Outcome::kOk ? levels_.Add(point, lookback) : LevelUpdate();
  if (!live_since_) AcceptHistory();
  const bool level_changed = detector.runs_at_level() != runs_at_level + 1;
  if (point.outcome == Outcome::kOk && !point.confirmation &&
      (level_changed || IsTimeForPeers(detector.runs()))) {
    Settle();
  }
  return update;
}

void SeriesState::Decide(Decisions decisions) {
  if (decisions.Has(Decision::kAcceptLevel)) {
    levels_.Accept();
    Settle();
  }
  if (decisions.Has(Decision::kAcceptOutcomes)) outcomes_ = {};
  if (decisions.Has(Decision::kAcceptPeers)) may_differ_from_peers_ = true;
  if (decisions.Has(Decision::kRetire)) retired_ = true;
}

void SeriesState::AcceptHistory() {
  outcomes_ = {};
  // A fixed limit holds whatever came before, so the first live run beyond it is an incident.
  if (levels_.detector().settings().method != Method::kLimits) levels_.AcceptHistory();
}

void SeriesState::Settle() {
  const Detector& detector = levels_.detector();
  if (!levels_.baseline() || detector.settings().method == Method::kLimits) return;
  const Standing standing = levels_.standing();
  const auto [lower, higher] = std::minmax(*standing.baseline, *standing.level);
  settled_ = {*latest_, *standing.baseline, detector.better() == Better::kLower ? lower : higher,
              *standing.noise_percent};
}

bool SeriesState::HasProblem() const {
  return levels_.regression() || levels_.suspicion() || outcomes_.wrong_answers() ||
         outcomes_.failures();
}

}  // namespace benchwatch
