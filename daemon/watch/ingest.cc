#include "daemon/watch/ingest.h"

#include <fmt/core.h>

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
        if (entry.is_one_too_many) problem = TooManySeries();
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
    bool is_one_too_many = false;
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
    if (first_of_all) entry.is_one_too_many = !TakeRoomForSeries(key.host);
    if (first_of_all || (!entry.stored.has_samples && !measurement.samples.empty())) {
      series.unit = measurement.unit;
      series.better = measurement.better.value_or(DefaultBetter(measurement.unit));
      entry.stored.has_samples = !measurement.samples.empty();
      entry.unsaved = true;
    }
    return entry;
  }

  bool TakeRoomForSeries(const std::string& host) {
    const auto [count, is_new] = series_counts_.try_emplace(host);
    if (is_new) count->second = pass_.store.series().CountInService(host);
    return ++count->second <= pass_.settings.most_series_per_host;
  }

  [[nodiscard]] Problem TooManySeries() const {
    return {fmt::format("its host has reached the limit of {} series",
                        pass_.settings.most_series_per_host),
            "move what differs in each run from \"params\" to \"environment\", and retire the "
            "host; or raise series_per_host under [limits]"};
  }

  // The time to store in place of the measurement's own. A wrong clock does harm only by upsetting
  // a series' order, so this also holds when the clock that is wrong is ours.
  [[nodiscard]] std::optional<TimePoint> Redate(SeriesId series, const Measurement& measurement,
                                                const std::optional<RunPlace>& latest) const {
    if (!measurement.time) return pass_.now;
    if (!batch_.clock_lead) return std::nullopt;
    const TimePoint last = latest ? latest->time : TimePoint::min();
    const TimePoint horizon = pass_.now + kClockTolerance;
    const bool leaps_ahead = measurement.time > horizon && last <= horizon;
    // An agent sends in order, so its clock was wrong when it made this one, if it is not now.
    const bool falls_behind = measurement.time < last &&
                              (batch_.clock_lead < -kClockTolerance ||
                               (*measurement.time + kClockTolerance < last && last <= horizon &&
                                !pass_.store.runs().AgentJob(series).empty()));
    if (!leaps_ahead && !falls_behind) return std::nullopt;
    return std::max(last, std::min(*measurement.time - *batch_.clock_lead, pass_.now));
  }

  void Add(Entry& entry, const Measurement& measurement) {
    Series& series = entry.stored.series;
    if (std::exchange(entry.unsaved, false)) {
      series.id = pass_.store.series().Save(entry.stored);
      watches_.Forget(series.id);  // Its direction may have changed.
    }
    Watched& watched = watches_.Get(pass_, series);
    const auto point = pass_.store.runs().Add(
        series, measurement, batch_.origin, Redate(series.id, measurement, watched.watch.latest()),
        watches_.ContextOf(series.id));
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
  std::map<std::string, std::int64_t> series_counts_;
  Receipt receipt_;
};

}  // namespace

Receipt Ingest(Pass& pass, WatchCache& watches, const Batch& batch) {
  return Intake(pass, watches, batch).Run();
}

}  // namespace benchwatch
