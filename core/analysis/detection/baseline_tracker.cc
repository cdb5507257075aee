#include "core/analysis/detection/baseline_tracker.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/analysis/statistics.h"

namespace benchwatch {
namespace {

// A level is lasting, and its median settled, after this many runs.
constexpr int kLastingRuns = 30;
// A level within this many spreads of the baseline is as good as the baseline.
constexpr double kToleratedSpreads = 2;
constexpr double kSuspectSpreads = 4;
constexpr int kFewestBeforeSuspect = 5;
constexpr int kMostDoublings = 5;
constexpr int kRunsToForgetRefutations = 100;
constexpr int kFewestForScatter = 5;
constexpr double kMoodSignificance = 0.05;
// Noise comes in bursts, so beyond the first three, this many runs count as one.
constexpr double kRunsInBurst = 4;

// Adds the times and names of its runs to `shift`, which was detected at the run at `now`.
Change Locate(const Shift& shift, RunPlace now, const Lookback& lookback) {
  const auto changed = static_cast<int>(shift.detected_at - shift.index) + 1;
  const std::vector<PlacedRun> runs = lookback(now, changed + 1);
  const PlacedRun& first = runs.at(std::max<std::ptrdiff_t>(0, std::ssize(runs) - changed));
  Change change{shift, NameOf(runs.front()), NameOf(first)};
  change.last_before = runs.front().place;
  change.first_after = first.place;
  change.detected_time = now.time;
  return change;
}

}  // namespace

LevelUpdate BaselineTracker::Add(const Point& point, const Lookback& lookback) {
  return point.confirmation ? AddExtra(point, lookback) : AddScheduled(point, lookback);
}

LevelUpdate BaselineTracker::AddScheduled(const Point& point, const Lookback& lookback) {
  const auto& [lower, value, upper] = point.samples;
  const bool has_scatter = point.sample_count >= kFewestForScatter;
  Detector::Update found;
  if (intermittent_.IsSlow(value, detector_) && !IsMuchWorse(value)) {
    detector_.AddAside(value);
  } else {
    found = detector_.Add(value, has_scatter ? std::optional(upper - lower) : std::nullopt);
  }
  if (method() != Method::kAuto) found.shift = TestByRule(point, lookback);
  latest_ = value;

  LevelUpdate update;
  // A change that extra runs have confirmed is never withdrawn, even if it was brief.
  if (found.withdrawn && !(regression_ && regression_->confirmed_by > 0)) {
    update.withdrawn = latest_shift_;
  }
  const IntermittentLossDetector::Event event = intermittent_.Follow(detector_, baseline_);
  if (event == IntermittentLossDetector::Event::kBegan) {
    BeginIntermittentLoss(point, lookback, update);
  } else if (found.shift) {
    ReportShift(*found.shift, point, lookback, update);
  } else if (event == IntermittentLossDetector::Event::kBecameSteady) {
    ReportShift(detector_.StartLevelAt(detector_.runs() - intermittent_.slow_in_a_row()), point,
                lookback, update);
  }

  if (const auto& loss = intermittent_.loss()) {
    regression_->level = loss->level;
    regression_->slow_share = loss->share;
    // Extra runs cannot test a loss that shows in only some runs.
    suspicion_.reset();
    return update;
  }
  if (regression_) regression_->slow_share.reset();
  FollowLevel(value, update);
  FollowSuspicion(point);
  return update;
}

void BaselineTracker::ReportShift(const Shift& shift, const Point& point, const Lookback& lookback,
                                  LevelUpdate& update) {
  update.change = Locate(FromBaseline(shift), point.place, lookback);
  latest_shift_ = update.change->first_after;
  if (regression_ && regression_->provisional && regression_->first_bad != latest_shift_) {
    update.withdrawn = regression_->first_bad;  // This change takes its place.
  }
  if (intermittent_.loss()) {
    // Either the normal runs have moved, which leaves the loss as it is, or a far worse one began.
    if (LossAt(shift.after) < LossAt(regression_->level)) return;
    intermittent_.Stop();
  }
  FollowShift(*update.change);
}

// The baseline and the median of the runs before a loss are two estimates of one level. The alert
// gives the first, so the change does too.
Shift BaselineTracker::FromBaseline(Shift shift) const {
  if (method() != Method::kAuto || baseline_settling_ || !IsLoss(shift)) return shift;
  const bool was_at_baseline =
      regression_
          ? regression_->provisional && regression_->shift.before == baseline_
          : LossAt(shift.before) > 0 || RatioPercent(baseline_, shift.before) <= TolerancePercent();
  if (was_at_baseline) shift.before = baseline_;
  return shift;
}

void BaselineTracker::BeginIntermittentLoss(const Point& point, const Lookback& lookback,
                                            LevelUpdate& update) {
  const IntermittentLoss& loss = *intermittent_.loss();
  const bool is_on_record = detector_.StartsLevel(loss.first_index);
  Shift shift = detector_.SetAsideWorse(loss.first_index, loss.threshold);
  shift.before = baseline_;
  if (regression_ && regression_->first_bad_index > loss.first_index) {
    // That step was only the latest stretch of slow runs.
    if (regression_->confirmed_by == 0) update.withdrawn = regression_->first_bad;
    regression_.reset();
  }
  if (regression_ && !IsMuchWorse(loss.level)) {
    // A steady loss has become intermittent, and keeps its start.
    regression_->provisional = false;
    regression_->contradicted = false;
    return;
  }
  const Change change = Locate(shift, point.place, lookback);
  // The first stretch of slow runs may have been reported as a step, and that change stands.
  if (!is_on_record) update.change = change;
  latest_shift_ = change.first_after;
  baseline_settling_ = false;
  BeginRegression(change);
}

std::optional<Shift> BaselineTracker::TestByRule(const Point& point,
                                                 const Lookback& lookback) const {
  const double value = point.samples.median;
  const std::int64_t index = detector_.runs() - 1;
  Shift shift{.index = index,
              .detected_at = index,
              .before = index == 0 ? Expected(value) : latest_,
              .after = value,
              .after_low = point.samples.lower,
              .after_high = point.samples.upper,
              .p_value = std::nan("")};
  if (method() == Method::kLimits) {
    shift.regression = LossAt(value) > 0;
    return shift.regression != (LossAt(shift.before) > 0) ? std::optional(shift) : std::nullopt;
  }
  if (value == shift.before ||
      RatioPercent(shift.before, value) < detector_.settings().min_change_percent) {
    return std::nullopt;
  }
  const std::vector<PlacedRun> runs = lookback(point.place, 2);
  const std::vector<double>& before = runs.front().measurement.samples;
  const std::vector<double>& after = runs.back().measurement.samples;
  if (runs.size() < 2 || before.empty() || after.empty()) return std::nullopt;
  shift.p_value = MoodMedianPValue(before, after);
  shift.regression = (value > shift.before) == (detector_.better() == Better::kLower);
  return shift.p_value < kMoodSignificance ? std::optional(shift) : std::nullopt;
}

void BaselineTracker::FollowShift(const Shift& shift) {
  if (baseline_settling_) baseline_ = shift.before;
  baseline_settling_ = false;
  if (regression_) regression_->provisional = false;
  if (!IsLoss(shift)) return;
  if (WasAccepted(shift)) return MoveBaseline(shift.after);
  if (regression_ && !IsMuchWorse(shift.after)) {
    regression_->shift = shift;
    return;
  }
  BeginRegression(shift);
}

void BaselineTracker::BeginRegression(const Shift& shift) {
  regression_ = {.first_bad = shift.first_after,
                 .first_bad_index = shift.index,
                 .shift = shift,
                 .expected = Expected(shift.after),
                 .level = shift.after,
                 .found_at = shift.detected_at};
  good_in_a_row_ = 0;
}

void BaselineTracker::FollowLevel(double value, LevelUpdate& update) {
  const std::int64_t runs_at_level = detector_.runs_at_level();
  if (baseline_settling_) {
    baseline_ = Level();
    baseline_settling_ = runs_at_level < kLastingRuns;
  } else if (!regression_ && (runs_at_level % kLastingRuns == 0 ||
                              (baseline_is_history_ && runs_at_level == kRunsForBaseline))) {
    baseline_is_history_ = false;
    const double level = detector_.Level();
    if (LossAt(level) == 0 && RatioPercent(baseline_, level) > TolerancePercent()) {
      MoveBaseline(level);
    }
  }
  if (!regression_) return;

  // A recovery must come most of the way back, or a loss near the tolerance would flap.
  const double halfway = RatioPercent(regression_->expected, regression_->shift.after) / 2;
  if (regression_->provisional) {
    good_in_a_row_ = LossAt(value) < halfway ? good_in_a_row_ + 1 : 0;
    if (good_in_a_row_ < 2) return;
    update.withdrawn = regression_->first_bad;
  } else {
    const double level = Level();
    const double loss = LossAt(level);
    if (loss > 0 &&
        (loss >= halfway || method() == Method::kLimits || loss >= TolerancePercent())) {
      regression_->level = level;
      return;
    }
    // If the loss comes back now, that is a relapse with a start of its own.
    detector_.KeepLatestShift();
  }
  regression_.reset();
}

void BaselineTracker::MoveBaseline(double level) {
  if (IsWorthReporting(baseline_, level, detector_.settings()))
    intermittent_.AcceptNoise(detector_);
  baseline_ = level;
}

void BaselineTracker::FollowSuspicion(const Point& point) {
  const double value = point.samples.median;
  const std::int64_t index = detector_.runs() - 1;
  const bool unconfirmed = regression_ && regression_->confirmed_by == 0;
  if (suspicion_ && (unconfirmed || suspicion_->IsBad(value))) return;
  suspicion_.reset();

  if (index - refuted_at_ > kRunsToForgetRefutations) refutations_ = 0;
  const bool resting =
      refutations_ > 0 && index - refuted_at_ < 1 << std::min(refutations_, kMostDoublings);
  if (unconfirmed && (!resting || regression_->found_at == index)) {
    const double share = method() == Method::kLimits ? 0 : 0.5;
    suspicion_.emplace(point.place, index, regression_->level,
                       std::lerp(regression_->expected, regression_->level, share));
  } else if (!unconfirmed && !resting) {
    if (const auto threshold = SuspectThreshold(value))
      suspicion_.emplace(point.place, index, value, *threshold);
  }
}

std::optional<double> BaselineTracker::SuspectThreshold(double value) const {
  const double min_change = detector_.settings().min_change_percent;
  const double loss = LossAt(value);
  if (method() != Method::kAuto || detector_.runs() <= kFewestBeforeSuspect || loss == 0 ||
      loss < min_change || (regression_ && !IsMuchWorse(value))) {
    return std::nullopt;
  }
  const double level = detector_.Level();
  const double step = RatioPercent(level, value);
  if (step < min_change || LossAt(level) >= loss) return std::nullopt;
  const double noise = detector_.NoisePercent(/*suspects=*/1) * detector_.settings().caution;
  if (step <= kSuspectSpreads * noise) return std::nullopt;
  // A lasting loss may be far smaller than that of the run which drew attention to it.
  const double share = std::max(min_change, kToleratedSpreads * noise) / step;
  return std::lerp(level, value, share > 0 ? std::min(share, 0.5) : 0.5);
}

LevelUpdate BaselineTracker::AddExtra(const Point& point, const Lookback& lookback) {
  if (!suspicion_) return {};
  const Suspicion::Verdict verdict = suspicion_->Add(point.samples.median);
  if (verdict == Suspicion::Verdict::kPending) return {};
  const Suspicion suspicion = *std::exchange(suspicion_, std::nullopt);
  const bool unconfirmed = regression_ && regression_->confirmed_by == 0;
  if (verdict == Suspicion::Verdict::kRefuted) {
    ++refutations_;
    refuted_at_ = detector_.runs() - 1;
    if (unconfirmed) regression_->contradicted = true;
    return {};
  }

  LevelUpdate update;
  if (!unconfirmed) {
    Shift shift = detector_.ShiftTo(suspicion.extra_runs(), detector_.runs() - suspicion.index());
    shift.detected_at = detector_.runs() - 1;
    shift.index = std::max(suspicion.index(), shift.detected_at - kWindowRuns);
    update.change = Locate(FromBaseline(shift), point.place, lookback);
    const bool was_regressed = regression_.has_value();
    FollowShift(*update.change);
    if (!regression_ || (was_regressed && regression_->confirmed_by > 0)) return {};
    regression_->provisional = true;
  }
  regression_->confirmed_by = Suspicion::kExtraRuns;
  regression_->contradicted = false;
  return update;
}

void BaselineTracker::Accept() {
  accepted_runs_ = detector_.runs();
  accepted_value_ = latest_;
  AdoptLevel();
}

void BaselineTracker::AcceptHistory() {
  baseline_is_history_ = true;
  AdoptLevel();
}

// A loss shows later than it did at first if one of its runs has since been excluded.
bool BaselineTracker::WasAccepted(const Shift& shift) const {
  return method() != Method::kLimits && !regression_ && shift.index < accepted_runs_ &&
         2 * LossAt(accepted_value_) > LossAt(shift.after);
}

void BaselineTracker::AdoptLevel() {
  if (detector_.runs() == 0) return;
  if (intermittent_.loss()) detector_.RestoreRuns();
  intermittent_.Stop();
  MoveBaseline(regression_ ? regression_->level : Level());
  regression_.reset();
  suspicion_.reset();
}

double BaselineTracker::Strength() const {
  if (!regression_) return 0;
  if (method() != Method::kAuto) return HUGE_VAL;
  const auto runs = static_cast<double>(detector_.runs() - regression_->first_bad_index);
  const double independent =
      std::max<double>(regression_->confirmed_by, std::min(runs, 3 + (runs - 3) / kRunsInBurst));
  const std::int64_t suspects =
      regression_->provisional ? detector_.runs() - regression_->first_bad_index : 0;
  const double noise = std::log1p(detector_.NoisePercent(suspects) / 100) *
                       detector_.SpreadOverJitter(suspects) * detector_.settings().caution;
  return std::log1p(LossAt(regression_->level) / 100) / noise * std::sqrt(independent);
}

std::optional<double> BaselineTracker::baseline() const {
  if (detector_.runs() < kRunsForBaseline && baseline_settling_) return std::nullopt;
  return regression_ ? regression_->expected : baseline_;
}

Standing BaselineTracker::standing() const {
  Standing standing{.runs = detector_.runs(), .regressed = regression_.has_value()};
  if (standing.runs > 0) standing.level = regression_ ? regression_->level : Level();
  standing.baseline = baseline();
  if (standing.baseline) {
    standing.noise_percent = detector_.NoisePercent();
    if (method() == Method::kAuto) standing.visible_percent = detector_.VisiblePercent();
  } else {
    standing.runs_needed = kRunsForBaseline - standing.runs;
  }
  return standing;
}

double BaselineTracker::Level() const {
  return method() == Method::kAuto ? detector_.Level() : latest_;
}

double BaselineTracker::Expected(double level) const {
  const DetectorSettings& settings = detector_.settings();
  if (method() == Method::kLimits) return std::clamp(level, settings.at_least, settings.at_most);
  return baseline_;
}

double BaselineTracker::LossAt(double level) const {
  const double expected = Expected(level);
  const bool worse = (level > expected) == (detector_.better() == Better::kLower);
  return worse || method() == Method::kLimits ? RatioPercent(expected, level) : 0;
}

bool BaselineTracker::IsLoss(const Shift& shift) const {
  const double loss = LossAt(shift.after);
  return shift.regression && loss > 0 &&
         (method() == Method::kLimits || loss >= detector_.settings().min_change_percent);
}

bool BaselineTracker::IsMuchWorse(double level) const {
  return LossAt(level) >= kMuchLarger * LossAt(regression_->level);
}

double BaselineTracker::TolerancePercent() const {
  return std::max(detector_.settings().min_change_percent,
                  kToleratedSpreads * detector_.NoisePercent());
}

}  // namespace benchwatch
