#include "daemon/ingest/ingest.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "core/analysis/incidents/evidence.h"
#include "daemon/ingest/dating.h"
#include "daemon/ingest/decisions.h"
#include "daemon/ingest/hardware/intake.h"
#include "daemon/store/history/import_table.h"

namespace benchwatch::daemon {
namespace {

// More findings than this share a cause that a few late results will not change.
constexpr int kMostEvidenceRenewed = 64;

// The first release took lower as better for rates such as "ops/ms". The next run of such a series
// shows whether its sender asks for that. Returns true if `stored` has changed.
bool SettleDirection(StoredSeries& stored, const Measurement& measurement) {
  if (!stored.direction_in_doubt || measurement.samples.empty()) return false;
  stored.series.better = measurement.better.value_or(Better::kHigher);
  stored.direction_in_doubt = false;
  return true;
}

// The work on one batch.
class BatchIngester {
 public:
  BatchIngester(WriteTransaction& transaction, SeriesStateCache& states, const Batch& batch)
      : transaction_(transaction), states_(states), batch_(batch) {}

  Receipt Run() {
    std::vector<std::pair<Entry*, const Measurement*>> accepted;
    std::vector<CheckedRun> runs = CheckRuns();
    FindStoredSeries();
    for (std::size_t position = 0; position < runs.size(); ++position) {
      const Measurement& measurement = batch_.measurements[position];
      std::optional<Problem>& problem = runs[position].problem;
      if (!problem) {
        Entry& entry = *runs[position].entry;
        SettleSeries(entry, measurement);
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

    Arrivals arrivals = transaction_.store.runs().ReadArrivals();
    for (const auto& [entry, measurement] : accepted) Add(*entry, *measurement, arrivals);
    if (receipt_.stored > 0) transaction_.store.runs().SaveArrivals(arrivals);
    for (auto& [key, entry] : entries_) JudgeLateRuns(entry);
    run_events_.Record(transaction_, states_);
    if (HasOnlyOldCommits()) transaction_.tracker.HoldBack();
    transaction_.peers.Compare();
    RenewEvidence();
    importing() ? RecordImport() : AnnounceHeldBack();
    return receipt_;
  }

 private:
  // A series that the batch touches.
  struct Entry {
    StoredSeries stored;
    bool unsaved = false;
    SeriesStateCache::FreshSpan stored_span;  // The times of its earliest and its latest new run.
    std::optional<RunPlace> first_late;       // From this run on, the series must be judged again.
    bool is_one_too_many = false;
    bool is_out_of_order = false;      // Its runs must be arranged by their commits again.
    std::vector<std::string> commits;  // Of its new runs, less those known to be set aside.
    AddedRuns added;

    void MarkLate(RunPlace place) { first_late = std::min(place, first_late.value_or(place)); }
  };

  // A measurement has either a fault of its own or a series.
  struct CheckedRun {
    std::optional<Problem> problem;
    Entry* entry = nullptr;
  };

  [[nodiscard]] bool importing() const { return batch_.origin == Origin::kImported; }

  // Why `measurement` cannot be stored, whatever its series is like.
  [[nodiscard]] std::optional<Problem> FindOwnFault(const Measurement& measurement) const {
    if (batch_.only_host && measurement.key.host != batch_.only_host) {
      return Problem{"it is another host's", "an agent writes only as its own host"};
    }
    if (measurement.id.empty())
      return Problem{"the id is missing", "give each measurement its own"};
    if (auto problem = FindFault(measurement)) return problem;
    return FindTimeFault(batch_, measurement, transaction_.now);
  }

  std::vector<CheckedRun> CheckRuns() {
    std::vector<CheckedRun> runs;
    runs.reserve(batch_.measurements.size());
    for (const Measurement& measurement : batch_.measurements) {
      CheckedRun& run = runs.emplace_back(CheckedRun{FindOwnFault(measurement)});
      if (run.problem) continue;
      SeriesKey key = measurement.key;
      if (key.branch == transaction_.settings.main_branch) key.branch.clear();
      run.entry = &entries_[std::move(key)];
    }
    return runs;
  }

  void FindStoredSeries() {
    std::vector<SeriesKey> keys;
    keys.reserve(entries_.size());
    for (const auto& [key, entry] : entries_) keys.push_back(key);
    std::vector<std::optional<StoredSeries>> found =
        states_.known_series().FindEach(transaction_.store, keys);
    for (auto stored = found.begin(); auto& [key, entry] : entries_) {
      entry.stored = *stored ? std::move(**stored) : StoredSeries{Series{.key = key}};
      ++stored;
    }
  }

  // The first run with samples settles a series' unit and direction.
  void SettleSeries(Entry& entry, const Measurement& measurement) {
    Series& series = entry.stored.series;
    const bool first_of_all = series.id == 0 && !entry.unsaved;
    if (first_of_all) entry.is_one_too_many = !TakeRoomForSeries(series.key.host);
    if (first_of_all || (!entry.stored.has_samples && !measurement.samples.empty())) {
      series.unit = measurement.unit;
      series.better = measurement.better.value_or(DefaultBetter(measurement.unit));
      entry.stored.has_samples = !measurement.samples.empty();
      entry.stored.direction_in_doubt = false;
      entry.unsaved = true;
    }
    if (SettleDirection(entry.stored, measurement)) entry.unsaved = true;
  }

  bool TakeRoomForSeries(const std::string& host) {
    const auto [count, is_new] = series_counts_.try_emplace(host);
    if (is_new) count->second = transaction_.store.series().CountInService(host);
    return ++count->second <= transaction_.settings.most_series_per_host;
  }

  [[nodiscard]] Problem TooManySeries() const {
    return {fmt::format("its host has reached the limit of {} series",
                        transaction_.settings.most_series_per_host),
            "move what differs in each run from \"params\" to \"environment\", and retire the "
            "host; or raise series_per_host under [limits]"};
  }

  // Whether old history at `time` would be accepted although people have been told of a loss that
  // followed it. That is so between the accepted history and the first fresh run.
  bool WouldMoveBaseline(const Series& series, const SeriesState& state, TimePoint time) {
    if (!state.live_since() || !state.history_until()) return false;
    if (time < state.history_until() || time >= state.live_since()) return false;
    const auto open = transaction_.tracker.FindOpen(IncidentKind::kRegression, series);
    return open && !open->held_back;
  }

  // Whether `stored` has shown the model of its series, so that other rules apply to all of its
  // runs.
  bool ChangesRules(const Series& series, const SeriesState& state, const Measurement& stored) {
    const Rules& rules = transaction_.settings.rules;
    const DetectorSettings& applied = state.levels().detector().settings();
    return rules.NeedsModel(series.key) &&
           (rules.NeedsLabels() || rules.For(series, ModelOf(stored)) != applied) &&
           transaction_.series_store.SettingsOf(series) != applied;
  }

  void Add(Entry& entry, const Measurement& measurement, Arrivals& arrivals) {
    Series& series = entry.stored.series;
    if (std::exchange(entry.unsaved, false)) {
      series.id = transaction_.store.series().Save(entry.stored);
      states_.Forget(series.id);  // Its direction may have changed.
    }
    const SeriesState& state = states_.Get(transaction_, series).state;
    const IncomingRun run{measurement, batch_, series, state};
    if (!entry.stored_span) RepairFutureRuns(transaction_, states_, run);
    KeepUndatedHistoryFirst(transaction_, states_, run);
    const std::optional<TimePoint> instead = ChooseTime(transaction_, run);
    std::optional<Measurement> guarded;
    if (importing() && WouldMoveBaseline(series, state, instead ? *instead : *measurement.time)) {
      guarded = measurement;
      guarded->history = false;
    }
    std::optional<Point> point =
        transaction_.store.runs().Add(series, guarded ? *guarded : measurement, batch_.origin,
                                      instead, states_.MemoOf(series.id), arrivals);
    ++(point ? receipt_.stored : receipt_.repeats);
    if (!point) return;
    if (instead && measurement.time > instead) ++receipt_.redated;
    if (point->decisions != Decisions()) RecordCarriedDecisions(transaction_, series, *point);

    const RunPlace place = point->place;
    run_events_.Note(series, measurement, place, /*is_late=*/place < state.position());
    const auto [first, last] = entry.stored_span.value_or(std::pair(place.time, place.time));
    entry.stored_span = {std::min(first, place.time), std::max(last, place.time)};
    if (entry.added.count++ == 0) entry.added.first_sequence = place.sequence;
    entry.added.last_sequence = place.sequence;

    const Placement placement = PlaceByCommit(entry, measurement, *point);
    ApplyPlacement(placement, *point);
    if (placement != Placement::kSetAside &&
        (entry.commits.empty() || entry.commits.back() != measurement.commit)) {
      entry.commits.push_back(measurement.commit);
    }
    if (entry.first_late || place < state.position() || ChangesRules(series, state, measurement)) {
      entry.MarkLate(place);
    } else {
      states_.Follow(transaction_, series, *point);
    }
  }

  // Returns the placement of a new run that stays at the end of its series. Any other is late.
  Placement PlaceByCommit(Entry& entry, const Measurement& measurement, const Point& point) {
    if (measurement.commit.empty() || entry.is_out_of_order) return Placement::kInOrder;
    const SeriesId series = entry.stored.series.id;
    RunOrder& order = states_.order();
    if (!order.Knows(series)) {
      if (const auto moved = order.Arrange(transaction_.store, series)) entry.MarkLate(*moved);
      return Placement::kInOrder;
    }
    const auto placement =
        order.Append(transaction_.store, series, CommitRunOf(measurement, point));
    entry.is_out_of_order = !placement;
    if (entry.is_out_of_order) entry.MarkLate(point.place);
    return placement.value_or(Placement::kInOrder);
  }

  // False if the series has got only results of old commits.
  bool HasNewsOfHead(const Entry& entry) {
    return std::ranges::any_of(entry.commits, [&](const std::string& commit) {
      return !states_.order().IsBehindHead(entry.stored.series.id, commit);
    });
  }

  bool HasOnlyOldCommits() {
    return receipt_.stored > 0 && std::ranges::none_of(entries_, [this](const auto& one) {
             return HasNewsOfHead(one.second);
           });
  }

  void JudgeLateRuns(Entry& entry) {
    if (!entry.first_late) return;
    const Series& series = entry.stored.series;
    if (entry.is_out_of_order) {
      if (const auto moved = states_.order().Arrange(transaction_.store, series.id))
        entry.MarkLate(*moved);
    }
    if (!HasNewsOfHead(entry))
      return states_.ReanalyzeQuietly(transaction_, series, *entry.first_late);
    states_.Reanalyze(transaction_, series, *entry.first_late,
                      importing() ? std::nullopt : entry.stored_span);
  }

  void RecordImport() {
    std::vector<AddedRuns> added;
    for (const auto& [key, entry] : entries_) {
      if (entry.added.count == 0) continue;
      added.emplace_back(entry.added).series = entry.stored.series.id;
    }
    transaction_.store.Open<ImportTable>().Record(batch_.import_label, added, transaction_.now);
  }

  // A finding's evidence includes other series' runs, which may arrive after it was gathered.
  void RenewEvidence() {
    std::map<std::string, TimePoint> earliest;  // By benchmark.
    for (const auto& [key, entry] : entries_) {
      if (!entry.stored_span) continue;
      const Series& series = entry.stored.series;
      // All the runs of a new peer count from now on, whenever they came.
      const TimePoint time =
          transaction_.peers.HasJoined(series.id)
              ? transaction_.series_store.RunsFrom(series, kEarliestPlace, 1).at(0).place.time
              : std::min(entry.stored_span->first, entry.first_late.value_or(kLatestPlace).time);
      TimePoint& known = earliest.try_emplace(key.benchmark, time).first->second;
      known = std::min(known, time);
    }
    IncidentTable incidents = transaction_.store.incidents();
    const std::optional<TimePoint> latest_evidence = incidents.LatestOpenEvidence();
    for (const auto& [benchmark, time] : earliest) {
      if (time > latest_evidence) continue;
      for (IncidentFinding& entry :
           incidents.WithEvidenceUpTo(time, benchmark, kMostEvidenceRenewed)) {
        const Finding before = entry.finding;
        GatherEvidence(transaction_.series_store, entry.kind, entry.finding);
        if (entry.finding != before) transaction_.incident_store.Save(entry);
      }
    }
  }

  // Trouble that was found in imported results is announced once a fresh result still shows it.
  void AnnounceHeldBack() {
    std::set<std::string> hosts;
    for (const auto& [key, entry] : entries_) hosts.insert(key.host);
    for (const std::string& host : hosts) {
      for (IncidentFinding& held : transaction_.store.incidents().HeldBackOn(host)) {
        const auto entry = entries_.find(held.finding.series.key);
        if (entry == entries_.end() || !HasNewsOfHead(entry->second) || held.finding.recovering)
          continue;
        held.finding.held_back = false;
        transaction_.incident_store.Save(held);
      }
    }
  }

  WriteTransaction& transaction_;
  SeriesStateCache& states_;
  const Batch& batch_;
  std::map<SeriesKey, Entry> entries_;
  std::map<std::string, std::int64_t> series_counts_;
  RunEventRecorder run_events_;
  Receipt receipt_;
};

}  // namespace

Receipt IngestBatch(WriteTransaction& transaction, SeriesStateCache& states, const Batch& batch) {
  return BatchIngester(transaction, states, batch).Run();
}

}  // namespace benchwatch::daemon
