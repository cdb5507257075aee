#include "core/analysis/incidents/rewritten_branch.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/model/commits/commit_range.h"
#include "core/model/commits/forge.h"

namespace benchwatch {
namespace {

// The start of a rewritten branch, and its last good commit, are looked for among this many runs.
constexpr int kRunsOfNewBranch = 64;

std::optional<bool> DescendsFrom(const RunName& run, const RunName& older) {
  return IsInHistoryOf(run, older.commit, older.commit_facts ? older.commit_facts->position : 0);
}

bool ShowsLossOf(const Change& change, const PlacedRun& run) {
  return std::abs(run.median - change.after) < std::abs(run.median - change.before);
}

// Whether `head` has replaced `previous` and all the commits before it that its own facts name.
bool IsDeepRewrite(const RunName& previous, const RunName& head) {
  if (DescendsFrom(head, previous).value_or(true)) return false;
  const CommitFacts& facts = *head.commit_facts;
  if (facts.ancestors.empty()) return false;
  const std::int64_t oldest = facts.position - std::ssize(facts.ancestors);
  return !IsInHistoryOf(previous, facts.ancestors.back(), oldest).value_or(true);
}

// `last` are the series' last two runs.
bool HasLeftBlamedCommit(SeriesStore& series_store, const Finding& finding,
                         const std::vector<PlacedRun>& last) {
  const Change& change = *finding.change;
  const RunName run = NameOf(last.back());
  if (const auto descends = DescendsFrom(run, change.first_run_after)) return !*descends;
  if (IsDeepRewrite(NameOf(last.front()), run)) return true;
  // A backfill nearer to the blamed commit may tell. The head's runs have told already.
  if (!IsBackfill(last.front().placement)) return false;
  return std::ranges::any_of(
      series_store.RunsUpTo(finding.series, last.back().place, kRunsOfNewBranch),
      [&change](const PlacedRun& earlier) {
        return earlier.place > change.first_after && IsBackfill(earlier.placement) &&
               !DescendsFrom(NameOf(earlier), change.first_run_after).value_or(true);
      });
}

// A branch that has only gone back has no new commit to blame.
bool IsOlderCommit(const RunName& run, const RunName& blamed) {
  return DescendsFrom(blamed, run).value_or(run.commit_facts->date < blamed.commit_facts->date);
}

void MoveChangeTo(SeriesStore& series_store, const PlacedRun& first_bad, Finding& finding) {
  Change& change = *finding.change;
  if (first_bad.place.time <= change.detected_time) return;  // The next run will move it.
  change.first_after = first_bad.place;
  change.first_run_after = NameOf(first_bad);
  for (const PlacedRun& run :
       series_store.RunsUpTo(finding.series, JustBefore(first_bad.place), kRunsOfNewBranch)) {
    if (ShowsLossOf(change, run) || run.measurement.commit == first_bad.measurement.commit ||
        !DescendsFrom(change.first_run_after, NameOf(run)).value_or(true)) {
      continue;
    }
    change.last_before = run.place;
    change.last_run_before = NameOf(run);
  }
  for (Difference& difference : finding.differences) {
    if (difference.source != Difference::Source::kCommit) continue;
    difference.before = change.last_run_before.commit;
    difference.after = change.first_run_after.commit;
  }
}

}  // namespace

std::optional<bool> IsInHistoryOf(const RunName& run, const std::string& commit,
                                  std::int64_t position) {
  if (position <= 0 || !run.commit_facts || run.commit_facts->position <= 0) return std::nullopt;
  const std::vector<std::string>& ancestors = run.commit_facts->ancestors;
  const std::int64_t distance = run.commit_facts->position - position;
  if (distance <= 0) return distance == 0 && IsSameCommit(commit, run.commit);
  if (distance > std::ssize(ancestors)) return std::nullopt;
  return IsSameCommit(commit, ancestors[static_cast<std::size_t>(distance - 1)]);
}

bool FollowRewrittenBranch(SeriesStore& series_store, RunPlace latest, Finding& finding) {
  if (!finding.change || !finding.change->first_run_after.commit_facts || !CommitRangeOf(finding))
    return false;
  const std::vector<PlacedRun> last = series_store.RunsUpTo(finding.series, latest, 2);
  if (last.empty() || !last.back().measurement.commit_facts) return false;
  const Change& change = *finding.change;
  const PlacedRun& run = last.back();
  if (!ShowsLossOf(change, run))
    return IsBackfill(run.placement) && HasLeftBlamedCommit(series_store, finding, last);
  if (HasLeftBlamedCommit(series_store, finding, last) &&
      !IsOlderCommit(NameOf(run), change.first_run_after)) {
    MoveChangeTo(series_store, run, finding);
  }
  return WasMovedByRewrite(change);
}

}  // namespace benchwatch
