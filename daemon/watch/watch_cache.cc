#include "daemon/watch/watch_cache.h"

#include <algorithm>

#include "core/analysis/grouping.h"

namespace benchwatch {
namespace {

// At most this many runs are replayed when a series is first used after a restart.
constexpr int kPointsBetweenCheckpoints = 16;
constexpr std::size_t kMostEntries = 250'000;

// Returns the number of runs that it added.
int CatchUp(Store& store, const Series& series, SeriesWatch& watch) {
  const Lookback lookback = [&](RunPlace last, int most) {
    return store.runs().UpTo(series, last, most);
  };
  int added = 0;
  store.runs().ForEachPoint(series.id, watch.position(), [&](const Point& point) {
    watch.Add(point, lookback);
    watch.Decide(point.decisions);
    ++added;
  });
  return added;
}

Checkpoint CheckpointOf(Store& store, Casebook& book, const Series& series,
                        const SeriesWatch& watch) {
  constexpr int kMostUnsettledChanges = 3;
  std::vector<Change> changes = store.changes().Latest(series.id, kMostUnsettledChanges);
  // A change can be withdrawn only while it is in the detector's window, or is a standing loss.
  const LevelWatch& levels = watch.levels();
  std::erase_if(changes, [&levels](const Change& change) {
    return !levels.regression() && levels.detector().runs() - change.detected_at > kWindowRuns;
  });
  return {watch, FindingsToKeep(book, series), std::move(changes)};
}

void KeepForLateRuns(Store& store, Casebook& book, const Series& series, const SeriesWatch& watch) {
  if (watch.points() % CheckpointTable::kPointsBetweenEarlier != 0) return;
  store.checkpoints().SaveEarlier(series.id, CheckpointOf(store, book, series, watch));
}

// Saves all that follows from the watch alone.
void SaveWatch(Pass& pass, const Series& series, const SeriesWatch& watch) {
  if (!watch.position()) return;
  pass.store.checkpoints().SaveLatest(series.id,
                                      CheckpointOf(pass.store, pass.casebook, series, watch));
  pass.store.series().SaveStanding(series.id, watch, /*renew_noise=*/true);
  pass.store.series().SetRetired(series.id, watch.retired());
  pass.peers.Update(series, watch);
}

// Puts the series' changes back as they were at `checkpoint`.
void RestoreChanges(Store& store, SeriesId series, const Checkpoint& checkpoint) {
  // Extra runs may have revealed a change since, at the index of the last scheduled run.
  store.changes().WithdrawFrom(series, checkpoint.watch.levels().detector().runs() - 1);
  for (const Change& change : checkpoint.changes) store.changes().Record(series, change);
}

// The stored findings that judging on from `checkpoint` may find again.
std::vector<Case> FindingsAtStake(Store& store, const Series& series,
                                  const Checkpoint& checkpoint) {
  TimePoint from = checkpoint.watch.position().value_or(kEarliestPlace).time;
  for (const Case& entry : checkpoint.findings) from = std::min(from, EndOf(entry.finding));
  std::vector<Case> cases = store.incidents().CasesEndingFrom(series, from);
  std::erase_if(cases,
                [](const Case& entry) { return entry.kind == IncidentKind::kSlowerThanPeers; });
  return cases;
}

}  // namespace

SeriesWatch ReadWatch(Store& store, const Series& series, const Rules& rules) {
  SeriesWatch watch(series.better, rules.For(series));
  try {
    if (const auto latest = store.checkpoints().Latest(series, rules.For(series)))
      watch = latest->watch;
  } catch (const CheckpointDamage&) {
    // The runs say the same, and the writer replaces the table when it meets the damage.
    watch = SeriesWatch(series.better, rules.For(series));
  }
  CatchUp(store, series, watch);
  return watch;
}

Watched& WatchCache::Get(Pass& pass, const Series& series) {
  used_.insert(series.id);
  if (const auto found = entries_.find(series.id); found != entries_.end()) {
    return found->second.watched;
  }
  auto latest = pass.store.checkpoints().Latest(series, pass.settings.rules.For(series));
  if (!latest) return Rebuild(pass, series);
  const int added = CatchUp(pass.store, series, latest->watch);
  return entries_.emplace(series.id, Entry{{latest->watch}, added}).first->second.watched;
}

void WatchCache::Follow(Pass& pass, const Series& series, const Point& point) {
  Entry& entry = entries_.at(series.id);
  const SeriesWatch& watch = entry.watched.watch;
  const bool was_retired = watch.retired();
  pass.judge.Follow(series, entry.watched, point);
  const bool service_changed = watch.retired() != was_retired;
  if (service_changed) pass.store.series().SetRetired(series.id, watch.retired());
  if (service_changed || PeerTracker::IsDue(watch, point)) pass.peers.Update(series, watch);

  const bool is_due = ++entry.unsaved_points >= kPointsBetweenCheckpoints;
  const bool is_young = watch.levels().detector().runs() < kPointsBetweenCheckpoints;
  pass.store.series().SaveStanding(series.id, watch, is_due || is_young);
  KeepForLateRuns(pass.store, pass.casebook, series, watch);
  if (!is_due) return;
  pass.store.checkpoints().SaveLatest(series.id,
                                      CheckpointOf(pass.store, pass.casebook, series, watch));
  entry.unsaved_points = 0;
}

void WatchCache::Decide(Pass& pass, const Series& series, Decisions decisions) {
  Watched& watched = Get(pass, series);
  const SeriesWatch& watch = watched.watch;
  const std::optional<RunPlace> place = watch.latest() ? watch.latest() : watch.position();
  if (!place) return;
  pass.store.runs().AddDecisions(series.id, *place, decisions);
  pass.store.checkpoints().RemoveFrom(series.id, *place);
  pass.judge.Decide(series, watched, decisions);
  SaveWatch(pass, series, watch);
}

void WatchCache::JudgeAgain(Pass& pass, const Series& series, RunPlace changed,
                            const FreshSpan& fresh) {
  JudgeFrom(pass, series,
            pass.store.checkpoints().LastBefore(series, pass.settings.rules.For(series), changed),
            {.changed = changed, .fresh = fresh, .hold_back = pass.hold_back});
}

std::int64_t WatchCache::BringUpToDate(Pass& pass, const Series& series) {
  if (entries_.contains(series.id) ||
      pass.store.checkpoints().Latest(series, pass.settings.rules.For(series))) {
    return 0;
  }
  return Rebuild(pass, series).watch.points();
}

// No run has changed, so trouble that is found now is announced only with the series' next result.
Watched& WatchCache::Rebuild(Pass& pass, const Series& series) {
  return JudgeFrom(pass, series, std::nullopt, {.changed = kLatestPlace, .hold_back = true});
}

Watched& WatchCache::JudgeFrom(Pass& pass, const Series& series,
                               const std::optional<Checkpoint>& start, Revision revision) {
  used_.insert(series.id);
  const Checkpoint from =
      start.value_or(Checkpoint{{series.better, pass.settings.rules.For(series)}});
  revision.start = from.watch.position().value_or(kEarliestPlace);
  pass.store.checkpoints().RemoveFrom(series.id, JustAfter(revision.start));
  RestoreChanges(pass.store, series.id, from);

  const std::vector<Case> stored = FindingsAtStake(pass.store, series, from);
  DraftCasebook draft(from.findings);
  IncidentKeeper keeper(draft, pass.now);
  Judge judge(pass.records, draft, keeper, Hindsight{stored});
  Watched watched{from.watch};
  pass.store.runs().ForEachPoint(series.id, from.watch.position(), [&](const Point& point) {
    judge.Follow(series, watched, point);
    KeepForLateRuns(pass.store, draft, series, watched.watch);
  });

  if (const std::optional<RunPlace>& last = watched.watch.position()) {
    ReviseFindings(pass.casebook, stored, draft.cases(), revision,
                   {watched.watch.age(), last->time}, pass.now);
    // Unlike the judge above, this one asks for extra runs.
    pass.judge.Reconcile(series, watched);
    SaveWatch(pass, series, watched.watch);
  }
  return entries_.insert_or_assign(series.id, Entry{watched}).first->second.watched;
}

void WatchCache::BeginWrite(const Store& store) {
  if (std::exchange(transaction_, store.transactions()) != store.transactions()) used_.clear();
}

void WatchCache::ForgetUsed() {
  for (const SeriesId series : used_) entries_.erase(series);
}

void WatchCache::Shrink() {
  while (entries_.size() > kMostEntries) entries_.erase(entries_.begin());
}

}  // namespace benchwatch
