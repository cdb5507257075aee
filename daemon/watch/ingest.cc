#include "daemon/watch/ingest.h"

#include <map>
#include <utility>

namespace benchwatch {
namespace {

// The work on one batch.
class Intake {
 public:
  Intake(Pass& pass, WatchCache& watches, const Batch& batch)
      : pass_(pass), watches_(watches), batch_(batch) {}

  Receipt Run() {
    std::vector<std::pair<Entry*, const Measurement*>> accepted;
    for (std::size_t position = 0; position < batch_.measurements.size(); ++position) {
      const Measurement& measurement = batch_.measurements[position];
      std::optional<Problem> problem = FindFault(measurement);
      if (measurement.id.empty()) problem = {"the id is missing", "give each measurement its own"};
      if (batch_.only_host && measurement.key.host != batch_.only_host) {
        problem = {"it is another host's", "an agent writes only as its own host"};
      }
      if (!problem) {
        Entry& entry = EntryFor(measurement);
        problem = FindMismatch(measurement, entry.stored.series.unit, entry.stored.series.better);
        if (!problem) accepted.emplace_back(&entry, &measurement);
      }
      if (problem) receipt_.refusals.push_back({position, std::move(*problem)});
    }
    if (batch_.mode == Batch::Mode::kCheckOnly ||
        (batch_.mode == Batch::Mode::kAllOrNothing && !receipt_.refusals.empty())) {
      return receipt_;
    }

    for (const auto& [entry, measurement] : accepted) Add(*entry, *measurement);
    for (const auto& [key, entry] : entries_) {
      if (entry.has_late_point) JudgeAgain(entry.stored.series);
    }
    return receipt_;
  }

 private:
  // A series that the batch touches.
  struct Entry {
    StoredSeries stored;
    bool unsaved = false;
    bool has_late_point = false;
  };

  [[nodiscard]] bool importing() const { return batch_.origin == Origin::kImported; }

  Entry& EntryFor(const Measurement& measurement) {
    SeriesKey key = measurement.key;
    if (key.branch == pass_.settings.main_branch) key.branch.clear();
    const auto [found, is_new] = entries_.try_emplace(key);
    Entry& entry = found->second;
    if (is_new) entry.stored = pass_.store.series().Find(key).value_or(StoredSeries{{.key = key}});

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

  void Add(Entry& entry, const Measurement& measurement) {
    Series& series = entry.stored.series;
    if (std::exchange(entry.unsaved, false)) {
      series.id = pass_.store.series().Save(entry.stored);
      watches_.Forget(series.id);  // Its direction may have changed.
    }
    Watched& watched = watches_.Get(pass_, series);
    const auto point = pass_.store.runs().Add(series, measurement, batch_.origin, pass_.now);
    ++(point ? receipt_.stored : receipt_.repeats);
    if (!point) return;
    if (!importing() && std::exchange(entry.stored.retired, false)) {
      pass_.store.series().SetRetired(series.id, false);
    }

    if (point->place < watched.watch.latest()) entry.has_late_point = true;
    if (entry.has_late_point) return;
    if (importing()) {
      pass_.judge.Learn(series, watched.watch, *point);
      watched.at_rest = false;
    } else {
      pass_.judge.Follow(series, watched, *point);
    }
    watches_.Advanced(pass_, series);
  }

  void JudgeAgain(const Series& series) {
    const bool was_regressed = watches_.Get(pass_, series).watch.levels().regression().has_value();
    Watched& watched = watches_.Rebuild(pass_, series);
    if (!importing()) return pass_.judge.Reconcile(series, watched);
    // The runs that were here before may be slower than the history that now precedes them.
    if (!was_regressed && watched.watch.levels().regression()) {
      pass_.store.runs().Accept(series.id, *watched.watch.latest(), Acceptance::kLevel);
      watches_.Rebuild(pass_, series);
    }
  }

  Pass& pass_;
  WatchCache& watches_;
  const Batch& batch_;
  std::map<SeriesKey, Entry> entries_;
  Receipt receipt_;
};

}  // namespace

Receipt Ingest(Pass& pass, WatchCache& watches, const Batch& batch) {
  return Intake(pass, watches, batch).Run();
}

}  // namespace benchwatch
