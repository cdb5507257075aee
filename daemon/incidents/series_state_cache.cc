#include "daemon/incidents/series_state_cache.h"

#include <algorithm>

#include "core/analysis/incidents/grouping.h"
#include "core/model/fabric/paired_series.h"
#include "daemon/store/tables/record_queries.h"

namespace benchwatch::daemon {
namespace {

// At most this many runs are replayed when a series is first used after a restart.
constexpr int kPointsBetweenCheckpoints = 16;
constexpr std::size_t kMostEntries = 250'000;

// Returns the number of runs that it added.
int CatchUp(Store& store, const Series& series, SeriesState& state) {
  const Lookback lookback = [&](RunPlace last, int most) {
    return store.runs().UpTo(series, last, most);
  };
  int added = 0;
  store.runs().ForEachPoint(series.id, state.position(), [&](const Point& point) {
    state.Add(point, lookback);
    state.Decide(point.decisions);
    ++added;
  });
  return added;
}

Checkpoint CheckpointOf(Store& store, IncidentStore& incident_store, const Series& series,
                        const SeriesState& state) {
  constexpr int kMostUnsettledChanges = 3;
  std::vector<Change> changes = store.changes().Latest(series.id, kMostUnsettledChanges);
  // A change can be withdrawn only while it is in the detector's window, or is a standing loss.
  const BaselineTracker& levels = state.levels();
  std::erase_if(changes, [&levels](const Change& change) {
    return !levels.regression() && levels.detector().runs() - change.detected_at > kWindowRuns;
  });
  return {state, FindingsToKeep(incident_store, series), std::move(changes)};
}

void SaveLatestCheckpoint(WriteTransaction& transaction, const Series& series,
                          const SeriesState& state) {
  Store& store = transaction.store;
  store.checkpoints().SaveLatest(
      series.id, store.Open<RecordQueries>().HasChangeOrFinding(series)
                     ? CheckpointOf(store, transaction.incident_store, series, state)
                     : Checkpoint{state});
}

std::optional<Checkpoint> LatestCheckpoint(WriteTransaction& transaction, const Series& series) {
  return transaction.store.checkpoints().Latest(series,
                                                transaction.series_store.SettingsOf(series));
}

std::optional<Checkpoint> CheckpointBefore(WriteTransaction& transaction, const Series& series,
                                           RunPlace place) {
  return transaction.store.checkpoints().LastBefore(
      series, transaction.series_store.SettingsOf(series), place);
}

void KeepForLateRuns(Store& store, IncidentStore& incident_store, const Series& series,
                     const SeriesState& state) {
  if (state.points() % CheckpointTable::kPointsBetweenEarlier != 0) return;
  store.checkpoints().SaveEarlier(series.id, CheckpointOf(store, incident_store, series, state));
}

// Saves everything that follows from the series' state alone.
void SaveState(WriteTransaction& transaction, const Series& series, const SeriesState& state) {
  if (!state.position()) return;
  SaveLatestCheckpoint(transaction, series, state);
  transaction.store.series().SaveStanding(series.id, state, /*renew_noise=*/true);
  transaction.store.series().SetRetired(series.id, state.retired());
  transaction.peers.Update(series, state);
}

// Puts the series' changes back as they were at `checkpoint`.
void RestoreChanges(Store& store, SeriesId series, const Checkpoint& checkpoint) {
  // Extra runs may have revealed a change since, at the index of the last scheduled run.
  store.changes().WithdrawFrom(series, checkpoint.state.levels().detector().runs() - 1);
  for (const Change& change : checkpoint.changes) store.changes().Record(series, change);
}

// The stored findings that judging on from `checkpoint` may find again.
std::vector<IncidentFinding> FindingsToRevise(Store& store, const Series& series,
                                              const Checkpoint& checkpoint) {
  TimePoint from = checkpoint.state.position().value_or(kEarliestPlace).time;
  for (const IncidentFinding& entry : checkpoint.findings)
    from = std::min(from, EndOf(entry.finding));
  std::vector<IncidentFinding> findings = store.incidents().FindingsEndingFrom(series, from);
  std::erase_if(findings, [](const IncidentFinding& entry) {
    return entry.kind == IncidentKind::kSlowerThanPeers;
  });
  return findings;
}

// `is_revised` says that a run other than the latest has changed.
void NoteIfPaired(WriteTransaction& transaction, const Series& series, bool is_revised) {
  if (!IsPairedSeries(series.key)) return;
  bool& noted = transaction.paired_series[series.id];
  noted = noted || is_revised;
}

}  // namespace

SeriesState ReadSeriesState(Store& store, const Series& series, const Rules& rules) {
  const DetectorSettings settings = ReadSettings(store, rules, series);
  SeriesState state(series.better, settings);
  try {
    if (const auto latest = store.checkpoints().Latest(series, settings)) state = latest->state;
  } catch (const CheckpointDamage&) {
    // The runs give the same state, and the writer replaces the table when it meets the damage.
    state = SeriesState(series.better, settings);
  }
  CatchUp(store, series, state);
  return state;
}

AnalyzedSeries& SeriesStateCache::Get(WriteTransaction& transaction, const Series& series) {
  used_.insert(series.id);
  if (const auto found = entries_.find(series.id); found != entries_.end()) {
    return found->second.analyzed;
  }
  auto latest = LatestCheckpoint(transaction, series);
  if (!latest) return Rebuild(transaction, series);
  const int added = CatchUp(transaction.store, series, latest->state);
  return entries_.emplace(series.id, Entry{{latest->state}, added}).first->second.analyzed;
}

void SeriesStateCache::Follow(WriteTransaction& transaction, const Series& series,
                              const Point& point) {
  Entry& entry = entries_.at(series.id);
  const SeriesState& state = entry.analyzed.state;
  const bool was_retired = state.retired();
  transaction.analyzer.Follow(series, entry.analyzed, point);
  NoteIfPaired(transaction, series, /*is_revised=*/false);
  const bool service_changed = state.retired() != was_retired;
  if (service_changed) transaction.store.series().SetRetired(series.id, state.retired());
  if (service_changed || PeerTracker::IsDue(state, point)) transaction.peers.Update(series, state);

  const bool is_due = ++entry.unsaved_points >= kPointsBetweenCheckpoints;
  const bool is_young = state.levels().detector().runs() < kPointsBetweenCheckpoints;
  transaction.store.series().SaveStanding(series.id, state, is_due || is_young);
  KeepForLateRuns(transaction.store, transaction.incident_store, series, state);
  if (!is_due) return;
  SaveLatestCheckpoint(transaction, series, state);
  entry.unsaved_points = 0;
}

void SeriesStateCache::Decide(WriteTransaction& transaction, const Series& series,
                              Decisions decisions) {
  AnalyzedSeries& analyzed = Get(transaction, series);
  const SeriesState& state = analyzed.state;
  const std::optional<RunPlace> place = state.latest() ? state.latest() : state.position();
  if (!place) return;
  transaction.store.runs().AddDecisions(series.id, *place, decisions);
  NoteIfPaired(transaction, series, /*is_revised=*/place != state.position());
  transaction.store.checkpoints().RemoveFrom(series.id, *place);
  transaction.analyzer.Decide(series, analyzed, decisions);
  SaveState(transaction, series, state);
}

void SeriesStateCache::Reanalyze(WriteTransaction& transaction, const Series& series,
                                 RunPlace changed, const FreshSpan& fresh) {
  NoteIfPaired(transaction, series, /*is_revised=*/true);
  AnalyzeFrom(transaction, series, CheckpointBefore(transaction, series, changed),
              {.changed = changed,
               .fresh = fresh,
               .hold_back = transaction.hold_back,
               .imported = transaction.hold_back});
}

void SeriesStateCache::ReanalyzeQuietly(WriteTransaction& transaction, const Series& series,
                                        RunPlace changed) {
  NoteIfPaired(transaction, series, /*is_revised=*/true);
  AnalyzeFrom(transaction, series, CheckpointBefore(transaction, series, changed),
              {.changed = changed, .hold_back = true, .imported = true});
}

void SeriesStateCache::Rearrange(WriteTransaction& transaction, const Series& series,
                                 RunPlace changed) {
  used_.insert(series.id);
  const std::optional<RunPlace> moved = order_.Arrange(transaction.store, series.id);
  Reanalyze(transaction, series, std::min(changed, moved.value_or(changed)));
}

std::int64_t SeriesStateCache::BringUpToDate(WriteTransaction& transaction, const Series& series) {
  if (entries_.contains(series.id) || LatestCheckpoint(transaction, series)) return 0;
  return Rebuild(transaction, series).state.points();
}

// No run has changed, so trouble that is found now is announced only with the series' next result.
AnalyzedSeries& SeriesStateCache::Rebuild(WriteTransaction& transaction, const Series& series) {
  return AnalyzeFrom(transaction, series, std::nullopt,
                     {.changed = kLatestPlace, .hold_back = true});
}

AnalyzedSeries& SeriesStateCache::AnalyzeFrom(WriteTransaction& transaction, const Series& series,
                                              const std::optional<Checkpoint>& start,
                                              Revision revision) {
  used_.insert(series.id);
  const Checkpoint from =
      start.value_or(Checkpoint{{series.better, transaction.series_store.SettingsOf(series)}});
  revision.start = from.state.position().value_or(kEarliestPlace);
  transaction.store.checkpoints().RemoveFrom(series.id, JustAfter(revision.start));
  RestoreChanges(transaction.store, series.id, from);

  const std::vector<IncidentFinding> stored = FindingsToRevise(transaction.store, series, from);
  DraftIncidentStore draft(from.findings);
  IncidentTracker tracker(draft, transaction.now);
  SeriesAnalyzer analyzer(transaction.series_store, draft, tracker, Reanalysis{stored});
  AnalyzedSeries analyzed{from.state};
  transaction.store.runs().ForEachPoint(series.id, from.state.position(), [&](const Point& point) {
    analyzer.Follow(series, analyzed, point);
    KeepForLateRuns(transaction.store, draft, series, analyzed.state);
  });

  if (const std::optional<RunPlace>& last = analyzed.state.position()) {
    ReviseFindings(transaction.incident_store, stored, draft.findings(), revision,
                   {analyzed.state.age(), last->time}, transaction.now);
    // Unlike the analyzer above, this one asks for extra runs.
    IncidentTracker live(transaction.incident_store, transaction.now,
                         /*importing=*/transaction.hold_back || revision.imported);
    SeriesAnalyzer(transaction.series_store, transaction.incident_store, live)
        .Reconcile(series, analyzed);
    SaveState(transaction, series, analyzed.state);
  }
  return entries_.insert_or_assign(series.id, Entry{analyzed}).first->second.analyzed;
}

void SeriesStateCache::BeginWrite(const Store& store) {
  if (std::exchange(transaction_, store.transactions()) != store.transactions()) used_.clear();
}

void SeriesStateCache::Forget(SeriesId series) {
  entries_.erase(series);
  order_.Forget(series);
}

void SeriesStateCache::ForgetUsed() {
  for (const SeriesId series : used_) Forget(series);
  known_series_.Clear();
}

void SeriesStateCache::ForgetAll() {
  entries_.clear();
  order_.ForgetAll();
  known_series_.Clear();
}

void SeriesStateCache::Shrink() {
  while (entries_.size() > kMostEntries) Forget(entries_.begin()->first);
  order_.Shrink();
}

}  // namespace benchwatch::daemon
