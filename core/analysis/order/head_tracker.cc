#include "core/analysis/order/head_tracker.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <functional>
#include <limits>
#include <utility>

namespace benchwatch {
namespace {

// A branch has gone back to an old commit once that alone has been measured so often, and so long.
// For commits without facts, either is enough.
constexpr std::int64_t kRunsOfRollback = 10;
constexpr Duration kLengthOfRollback = std::chrono::hours(24);
// Two commits without facts have different levels if they are this many percent apart.
constexpr double kDistinctLevels = 1;

std::uint64_t KeyOfCommit(const std::string& commit) { return std::hash<std::string>()(commit); }

// False if either is unknown.
bool IsEarlier(const std::optional<TimePoint>& a, const std::optional<TimePoint>& b) {
  return a && b && *a < *b;
}

}  // namespace

HeadTracker::Verdict HeadTracker::Add(const CommitRun& run) {
  if (run.commit.empty()) return Verdict::kHead;
  latest_turn_ = run.turn();
  const Key key = KeyOfCommit(run.commit);
  Visit visit = visit_;
  if (visit.key != key) {
    const KnownCommit* known = Find(key);
    visit = {key, run.measured.time, 0, known != nullptr && known->has_median};
  }
  ++visit.runs;
  const Verdict verdict = Judge(run, visit);
  if (run.excluded) return verdict;

  visit_ = visit;
  if (verdict != Verdict::kRepeat) {
    repeats_since_.reset();
  } else if (!repeats_since_) {
    repeats_since_ = run.measured.time;
  }
  if (verdict == Verdict::kHead) MoveHeadTo(run, key);
  Remember(run, key, /*counts=*/verdict == Verdict::kHead || verdict == Verdict::kBackfill);
  return verdict;
}

bool HeadTracker::CanAdd(const CommitRun& run) const {
  if (latest_turn_ && run.turn() < *latest_turn_) return false;
  const KnownCommit* known = Find(KeyOfCommit(run.commit));
  return known == nullptr || known->precision == run.precision();
}

bool HeadTracker::IsBehindHead(const std::string& commit) const {
  const Key key = KeyOfCommit(commit);
  const KnownCommit* known = Find(key);
  return key != head_ && known != nullptr && known->precision > 0;
}

const HeadTracker::KnownCommit* HeadTracker::Find(Key key) const {
  const auto found = std::ranges::lower_bound(commits_, key, {}, &KnownCommit::key);
  return found != commits_.end() && found->key == key ? &*found : nullptr;
}

HeadTracker::Verdict HeadTracker::Judge(const CommitRun& run, const Visit& visit) const {
  const bool has_stayed =
      visit.runs >= kRunsOfRollback && run.measured.time - visit.began >= kLengthOfRollback;
  if (visit.key == head_ || run.tip.value_or(has_stayed)) return Verdict::kHead;
  switch (RelationOf(run, visit.key)) {
    case Relation::kNewer:
      return Verdict::kHead;
    case Relation::kOlder:
      return visit.is_return || run.confirmation ? Verdict::kRerun : Verdict::kBackfill;
    case Relation::kElsewhere:
      return Verdict::kRerun;
    case Relation::kUnknown:
      break;
  }
  return RepeatsOldLevel(run, visit.key) && !MayBeRollback(run, visit) ? Verdict::kRepeat
                                                                       : Verdict::kHead;
}

// Labels cannot tell reruns from a rollback, and setting a rollback aside would hide its loss.
bool HeadTracker::MayBeRollback(const CommitRun& run, const Visit& visit) const {
  if (run.tip == false) return false;
  return visit.runs >= kRunsOfRollback ||
         run.measured.time - repeats_since_.value_or(run.measured.time) >= kLengthOfRollback;
}

HeadTracker::Relation HeadTracker::RelationOf(const CommitRun& run, Key key) const {
  if (run.precision() == 0) return Relation::kUnknown;
  const bool is_known = Find(key) != nullptr;
  if (!placed_head_ || placed_head_->key != head_) {
    // The head has no facts, but a commit that was made before its first run may be older.
    const bool is_old = is_known || run.tip == false;
    if (is_old && head_ != 0 && IsEarlier(run.date(), head_since_)) return Relation::kOlder;
  }
  if (!placed_head_ || placed_head_->key == key) return Relation::kUnknown;
  if (run.position() > 0 && placed_head_->position > 0) return RelationByPosition(run, is_known);
  if (!run.date() || !placed_head_->date) return Relation::kUnknown;
  if (run.date() == placed_head_->date) return is_known ? Relation::kOlder : Relation::kNewer;
  return run.date() < placed_head_->date ? Relation::kOlder : Relation::kNewer;
}

HeadTracker::Relation HeadTracker::RelationByPosition(const CommitRun& run, bool is_known) const {
  const bool is_lower = run.position() < placed_head_->position;
  const std::optional<bool> agrees = lineage_.Agrees(run.commit, *run.facts);
  if (agrees == true) return is_lower ? Relation::kOlder : Relation::kNewer;
  if (agrees == false) {
    // A rewritten commit is never dated before the one that it replaces.
    return is_known || IsEarlier(run.date(), placed_head_->date) ? Relation::kElsewhere
                                                                 : Relation::kNewer;
  }
  if (!is_lower) return is_known ? Relation::kElsewhere : Relation::kNewer;
  const bool has_true_date = run.date() == run.facts->date;
  const bool is_rewritten =
      !is_known && run.tip != false && has_true_date && IsEarlier(placed_head_->date, run.date());
  return is_rewritten ? Relation::kNewer : Relation::kOlder;
}

// Without facts, a run is known to be a rerun only if it shows what its commit showed before, and
// the head does not. A return to the commit before the newest is taken for a rollback.
bool HeadTracker::RepeatsOldLevel(const CommitRun& run, Key key) const {
  const KnownCommit* known = Find(key);
  if (known == nullptr || !known->has_median || !run.median || !head_median_) return false;
  if (key == newest_ || key == second_newest_) return false;
  const double own = known->median;
  return RatioPercent(own, *head_median_) >= kDistinctLevels &&
         2 * std::abs(*run.median - own) < std::abs(*head_median_ - own);
}

void HeadTracker::MoveHeadTo(const CommitRun& run, Key key) {
  if (run.median && !run.confirmation) head_median_ = run.median;
  if (std::exchange(head_, key) == key) return;
  head_since_ = run.measured.time;
  if (Find(key) == nullptr) second_newest_ = std::exchange(newest_, key);
  if (run.precision() > 0) placed_head_ = {key, run.position(), run.date()};
  if (run.position() > 0) lineage_.MoveHeadTo(run.commit, *run.facts);
}

void HeadTracker::Remember(const CommitRun& run, Key key, bool counts) {
  auto known = std::ranges::lower_bound(commits_, key, {}, &KnownCommit::key);
  if (known == commits_.end() || known->key != key) {
    known = commits_.insert(known,
                            {.key = key, .precision = static_cast<std::uint8_t>(run.precision())});
  }
  if (!counts || !run.median || run.confirmation) return;
  constexpr double kLargest = std::numeric_limits<float>::max();
  known->median = static_cast<float>(std::clamp(*run.median, -kLargest, kLargest));
  known->has_median = true;
}

}  // namespace benchwatch
