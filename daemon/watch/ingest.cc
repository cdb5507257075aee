#include "daemon/watch/ingest.h"

#include <algorithm>
#include <map>
#include <utility>

#include "daemon/watch/incident_keeper.h"
#include "daemon/watch/replay.h"

namespace benchwatch {
namespace {

// At most this many runs are replayed when a series is first used after a restart.
constexpr int kPointsBetweenCheckpoints = 16;

bool InTrouble(const SeriesWatch& watch) {
  return std::ranges::any_of(kSeriesIncidentKinds, [&watch](IncidentKind kind) {
    return watch.trouble(kind).has_value();
  });
}

}  // namespace

// The work on one batch.
class Ingest::Pass {
 public:
  Pass(Ingest& ingest, Store& store)
      : ingest_(ingest), settings_(ingest.settings_), store_(store), now_(ingest.clock_.Now()) {}

  IngestResult Run(const Batch& batch) {
    Receipt& receipt = result_.receipt;
    std::vector<std::pair<Entry*, const Measurement*>> accepted;
    for (std::size_t position = 0; position < batch.measurements.size(); ++position) {
      const Measurement& measurement = batch.measurements[position];
      std::optional<Problem> problem = FindFault(measurement);
      if (measurement.id.empty()) problem = {"the id is missing", "give each measurement its own"};
      if (!problem) {
        Entry& entry = EntryFor(measurement);
        problem = FindMismatch(measurement, entry.stored.series.unit, entry.stored.series.better);
        if (!problem) accepted.emplace_back(&entry, &measurement);
      }
      if (problem) receipt.refusals.push_back({position, std::move(*problem)});
    }
    if (batch.mode == Batch::Mode::kCheckOnly ||
        (batch.mode == Batch::Mode::kAllOrNothing && !receipt.refusals.empty())) {
      return result_;
    }

    for (const auto& [entry, measurement] : accepted) Add(*entry, *measurement, batch.origin);
    for (const auto& [key, entry] : entries_) {
      if (entry.has_late_point) Rebuild(entry.stored.series);
    }
    return result_;
  }

 private:
  // A series that the batch touches.
  struct Entry {
    StoredSeries stored;
    bool unsaved = false;
    bool has_late_point = false;
  };

  Entry& EntryFor(const Measurement& measurement) {
    SeriesKey key = measurement.key;
    if (key.branch == settings_.main_branch) key.branch.clear();
    const auto [found, is_new] = entries_.try_emplace(key);
    Entry& entry = found->second;
    if (is_new) entry.stored = store_.series().Find(key).value_or(StoredSeries{{.key = key}});

    Series& series = entry.stored.series;
    const bool first_of_all = is_new && series.id == 0;
    if (first_of_all || (!entry.stored.has_samples && !measurement.samples.empty())) {
      series.unit = measurement.unit;
      series.better = measurement.better.value_or(DefaultBetter(measurement.unit));
      entry.stored.has_samples = !measurement.samples.empty();
      entry.unsaved = true;
    }
    return entry;
  }

  void Add(Entry& entry, const Measurement& measurement, Origin origin) {
    Series& series = entry.stored.series;
    if (std::exchange(entry.unsaved, false)) {
      series.id = store_.series().Save(entry.stored);
      ingest_.watched_.erase(series.id);  // Its direction may have changed.
    }
    Watched& watched = WatchedFor(series);
    const std::optional<Point> point = store_.runs().Add(series, measurement, origin, now_);
    if (!point) {
      ++result_.receipt.repeats;
      return;
    }
    ++result_.receipt.stored;
    if (point->place < watched.watch.latest()) entry.has_late_point = true;
    if (entry.has_late_point) return;

    const bool was_in_trouble = InTrouble(watched.watch);
    if (const auto change = watched.watch.Add(*point)) store_.changes().Record(series.id, *change);
    if (was_in_trouble || InTrouble(watched.watch)) Reconcile(series, watched.watch);
    if (++watched.unsaved_points >= kPointsBetweenCheckpoints) SaveCheckpoint(series, watched);
  }

  Watched& WatchedFor(const Series& series) {
    if (const auto found = ingest_.watched_.find(series.id); found != ingest_.watched_.end()) {
      return found->second;
    }
    const auto resumed = ResumeWatch(store_, series, settings_.detector);
    if (!resumed) return Rebuild(series);
    // Its checkpoint may be behind, so the next point saves one.
    return ingest_.watched_.emplace(series.id, Watched{*resumed, kPointsBetweenCheckpoints})
        .first->second;
  }

  Watched& Rebuild(const Series& series) {
    const Replay replay = ReplaySeries(store_, series, settings_.detector);
    store_.changes().WithdrawAll(series.id);
    for (const Change& change : replay.changes) store_.changes().Record(series.id, change);
    Reconcile(series, replay.watch);
    Watched& watched =
        ingest_.watched_.insert_or_assign(series.id, Watched{replay.watch}).first->second;
    SaveCheckpoint(series, watched);
    return watched;
  }

  void Reconcile(const Series& series, const SeriesWatch& watch) {
    if (ReconcileIncidents(store_, series, watch, settings_.routes, now_)) {
      result_.queued_notices = true;
    }
  }

  void SaveCheckpoint(const Series& series, Watched& watched) {
    store_.series().SaveCheckpoint(series.id, watched.watch.Checkpoint());
    watched.unsaved_points = 0;
  }

  Ingest& ingest_;
  const WatchSettings& settings_;
  Store& store_;
  TimePoint now_;
  std::map<SeriesKey, Entry> entries_;
  IngestResult result_;
};

IngestResult Ingest::Take(Store& store, const Batch& batch) {
  return Pass(*this, store).Run(batch);
}

IngestResult Ingest::TakeHeartbeat(Store& store, const AgentIdentity& identity,
                                   const AgentReport& report) {
  const TimePoint now = clock_.Now();
  store.hosts().Heard(identity, report, now);
  return {.queued_notices =
              ReconcileDevices(store, identity.host, report.devices, settings_.routes, now)};
}

}  // namespace benchwatch
