#include "daemon/watch/series_state_cache.h"

#include <algorithm>

#include "core/analysis/incidents/grouping.h"

namespace benchwatch::daemon {
namespace {

// At most this many runs are replayed when a series is first used after a restart.
constexpr int kPointsBetweenCheckpoints = 16;
constexpr std::size_t kMostEntries = 250'000;

// Returns the number of runs that it added.
int CatchUp(Store& store, const Series& series, SeriesState& watch) {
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

Checkpoint CheckpointOf(Store& store, IncidentStore& incident_store, const Series& series,
                        const SeriesState& watch) {
  constexpr int kMostUnsettledChanges = 3;
  std::vector<Change> changes = store.changes().Latest(series.id, kMostUnsettledChanges);
  // A change can be withdrawn only while it is in the detector's window, or is a standing loss.
  const BaselineTracker& levels = watch.levels();
  std::erase_if(changes, [&levels](const Change& change) {
    return !levels.regression() && levels.detector().runs() - change.detected_at > kWindowRuns;
  });
  return {watch, FindingsToKeep(incident_store, series), std::move(changes)};
}

void KeepForLateRuns(Store& store, IncidentStore& incident_store, const Series& series,
                     const SeriesState& watch) {
  if (watch.points() % CheckpointTable::kPointsBetweenEarlier != 0) return;
  store.checkpoints().SaveEarlier(series.id, CheckpointOf(store, incident_store, series, watch));
}

// Saves all that follows from the watch alone.
void SaveWatch(WriteTransaction& transaction, const Series& series, const SeriesState& watch) {
  if (!watch.position()) return;
  transaction.store.checkpoints().SaveLatest(
      series.id, CheckpointOf(transaction.store, transaction.incident_store, series, watch));
  transaction.store.series().SaveStanding(series.id, watch, /*renew_noise=*/true);
  transaction.store.series().SetRetired(series.id, watch.retired());
  transaction.peers.Update(series, watch);
}

// Puts the series' changes back as they were at `checkpoint`.
void RestoreChanges(Store& store, SeriesId series, const Checkpoint& checkpoint) {
  // Extra runs may have revealed a change since, at the index of the last scheduled run.
  store.changes().WithdrawFrom(series, checkpoint.watch.levels().detector().runs() - 1);
  for (const Change& change : checkpoint.changes) store.changes().Record(series, change);
}

// The stored findings that judging on from `checkpoint` may find again.
std::vector<IncidentFinding> FindingsAtStake(Store& store, const Series& series,
                                             const Checkpoint& checkpoint) {
  TimePoint from = checkpoint.watch.position().value_or(kEarliestPlace).time;
  for (const IncidentFinding& entry : checkpoint.findings)
    from = std::min(from, EndOf(entry.finding));
  std::vector<IncidentFinding> cases = store.incidents().CasesEndingFrom(series, from);
  std::erase_if(cases, [](const IncidentFinding& entry) {
    return entry.kind == IncidentKind::kSlowerThanPeers;
  });
  return cases;
}

}  // namespace

SeriesState ReadWatch(Store& store, const Series& series, const Rules& rules) {
  SeriesState watch(series.better, rules.For(series));
  try {
    if (const auto latest = store.checkpoints().Latest(series, rules.For(series)))
      watch = latest->watch;
  } catch (const CheckpointDamage&) {
    // The runs say the same, and the writer replaces the table when it meets the damage.
    watch = SeriesState(series.better, rules.For(series));
  }
  CatchUp(store, series, watch);
  return watch;
}

AnalyzedSeries& SeriesStateCache::Get(WriteTransaction& transaction, const Series& series) {
  used_.insert(series.id);
  if (const auto found = entries_.find(series.id); found != entries_.end()) {
    return found->second.analyzed;
  }
  auto latest =
      transaction.store.checkpoints().Latest(series, transaction.settings.rules.For(series));
  if (!latest) return Rebuild(transaction, series);
  const int added = CatchUp(transaction.store, series, latest->watch);
  return entries_.emplace(series.id, Entry{{latest->watch}, added}).first->second.analyzed;
}

void SeriesStateCache::Follow(WriteTransaction& transaction, const Series& series,
                              const Point& point) {
  Entry& entry = entries_.at(series.id);
  const SeriesState& watch = entry.analyzed.watch;
  const bool was_retired = watch.retired();
  transaction.analyzer.Follow(series, entry.analyzed, point);
  const bool service_changed = watch.retired() != was_retired;
  if (service_changed) transaction.store.series().SetRetired(series.id, watch.retired());
  if (service_changed || PeerTracker::IsDue(watch, point)) transaction.peers.Update(series, watch);

  const bool is_due = ++entry.unsaved_points >= kPointsBetweenCheckpoints;
  const bool is_young = watch.levels().detector().runs() < kPointsBetweenCheckpoints;
  transaction.store.series().SaveStanding(series.id, watch, is_due || is_young);
  KeepForLateRuns(transaction.store, transaction.incident_store, series, watch);
  if (!is_due) return;
  transaction.store.checkpoints().SaveLatest(
      series.id, CheckpointOf(transaction.store, transaction.incident_store, series, watch));
  entry.unsaved_points = 0;
}

void SeriesStateCache::Decide(WriteTransaction& transaction, const Series& series,
                              Decisions decisions) {
  AnalyzedSeries& analyzed = Get(transaction, series);
  const SeriesState& watch = analyzed.watch;
  const std::optional<RunPlace> place = watch.latest() ? watch.latest() : watch.position();
  if (!place) return;
  transaction.store.runs().AddDecisions(series.id, *place, decisions);
  transaction.store.checkpoints().RemoveFrom(series.id, *place);
  transaction.analyzer.Decide(series, analyzed, decisions);
  SaveWatch(transaction, series, watch);
}

void SeriesStateCache::JudgeAgain(WriteTransaction& transaction, const Series& series,
                                  RunPlace changed, const FreshSpan& fresh) {
  JudgeFrom(transaction, series,
            transaction.store.checkpoints().LastBefore(
                series, transaction.settings.rules.For(series), changed),
            {.changed = changed, .fresh = fresh, .hold_back = transaction.hold_back});
}

std::int64_t SeriesStateCache::BringUpToDate(WriteTransaction& transaction, const Series& series) {
  if (entries_.contains(series.id) ||
      transaction.store.checkpoints().Latest(series, transaction.settings.rules.For(series))) {
    return 0;
  }
  return Rebuild(transaction, series).watch.points();
}

// No run has changed, so trouble that is found now is announced only with the series' next result.
AnalyzedSeries& SeriesStateCache::Rebuild(WriteTransaction& transaction, const Series& series) {
  return JudgeFrom(transaction, series, std::nullopt, {.changed = kLatestPlace, .hold_back = true});
}

AnalyzedSeries& SeriesStateCache::JudgeFrom(WriteTransaction& transaction, const Series& series,
                                            const std::optional<Checkpoint>& start,
                                            Revision revision) {
  used_.insert(series.id);
  const Checkpoint from =
      start.value_or(Checkpoint{{series.better, transaction.settings.rules.For(series)}});
  revision.start = from.watch.position().value_or(kEarliestPlace);
  transaction.store.checkpoints().RemoveFrom(series.id, JustAfter(revision.start));
  RestoreChanges(transaction.store, series.id, from);

  const std::vector<IncidentFinding> stored = FindingsAtStake(transaction.store, series, from);
  DraftIncidentStore draft(from.findings);
  IncidentTracker tracker(draft, transaction.now);
  SeriesAnalyzer analyzer(transaction.records, draft, tracker, Reanalysis{stored});
  AnalyzedSeries analyzed{from.watch};
  transaction.store.runs().ForEachPoint(series.id, from.watch.position(), [&](const Point& point) {
    analyzer.Follow(series, analyzed, point);
    KeepForLateRuns(transaction.store, draft, series, analyzed.watch);
  });

  if (const std::optional<RunPlace>& last = analyzed.watch.position()) {
    ReviseFindings(transaction.incident_store, stored, draft.cases(), revision,
                   {analyzed.watch.age(), last->time}, transaction.now);
    // Unlike the judge above, this one asks for extra runs.
    transaction.analyzer.Reconcile(series, analyzed);
    SaveWatch(transaction, series, analyzed.watch);
  }
  return entries_.insert_or_assign(series.id, Entry{analyzed}).first->second.analyzed;
}

void SeriesStateCache::BeginWrite(const Store& store) {
  if (std::exchange(transaction_, store.transactions()) != store.transactions()) used_.clear();
}

void SeriesStateCache::ForgetUsed() {
  for (const SeriesId series : used_) entries_.erase(series);
}

void SeriesStateCache::Shrink() {
  while (entries_.size() > kMostEntries) entries_.erase(entries_.begin());
}

}  // namespace benchwatch::daemon
