#include "core/analysis/incidents/replay.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "core/analysis/incidents/differences.h"
#include "core/analysis/incidents/peer_tracker.h"
#include "core/analysis/incidents/rewritten_branch.h"
#include "core/analysis/incidents/series_analyzer.h"
#include "core/analysis/order/commit_order.h"
#include "core/model/wording/series_names.h"

namespace benchwatch {
namespace {

// Runs without a time are taken to be this far apart, so that windows of runs can be counted.
constexpr Duration kAssumedSpacing = std::chrono::hours(1);

struct ReplayedSeries {
  Series series;
  std::optional<AnalyzedSeries> analyzed;
  // All of its runs, and a point for each. A place's sequence is the position in these.
  std::vector<PlacedRun> runs;
  std::vector<Point> points;
  std::size_t arrived = 0;
  bool has_times = true;
  std::string group;                           // Its peer group.
  std::map<RunPlace, std::size_t> changes;     // Their positions in the result.
  std::map<IncidentId, std::size_t> findings;  // Their positions in their incidents.
};

bool IsAnalysed(const PlacedRun& run) {
  return !run.measurement.excluded && run.placement != Placement::kSetAside;
}

DetectorSettings SettingsOfTrack(const Rules& rules, const ReplayedSeries& track) {
  if (!rules.NeedsModel(track.series.key)) return rules.For(track.series);
  std::string model;
  int seen = 0;
  for (const auto& [place, median, run, placement] : track.runs) {
    if (run.excluded || placement == Placement::kSetAside) continue;
    if (++seen <= kRunsThatNameModel && !ModelOf(run).empty())
      return rules.For(track.series, ModelOf(run));
    if (run.outcome == Outcome::kOk && !run.confirmation) model = ModelOf(run);
  }
  return rules.For(track.series, model);
}

// The daemon's store, in memory.
class MemoryStore final : public SeriesStore, public IncidentStore {
 public:
  MemoryStore(std::vector<ReplayedSeries>& tracks, const Rules& rules, Detection& result)
      : tracks_(tracks), rules_(rules), result_(result) {
    for (const ReplayedSeries& track : tracks) {
      hosts_[track.series.key.benchmark].try_emplace(track.series.key.host, track.series.id);
    }
  }

  void SetTime(TimePoint now) { now_ = now; }

  std::int64_t SeriesCount() override { return std::ssize(tracks_); }
  Series GetSeries(SeriesId id) override { return tracks_[id - 1].series; }
  DetectorSettings SettingsOf(const Series& series) override {
    return SettingsOfTrack(rules_, TrackOf(series));
  }
  std::optional<int> GpuIndex(const SeriesKey& /*key*/) override { return std::nullopt; }

  std::vector<Series> OnOtherHosts(const Series& series, int most) override {
    std::vector<Series> others;
    for (const auto& [host, id] : hosts_.at(series.key.benchmark)) {
      if (std::ssize(others) == most) break;
      if (!host.empty() && host != series.key.host) others.push_back(GetSeries(id));
    }
    return others;
  }

  std::vector<PlacedRun> RunsUpTo(const Series& series, RunPlace last, int most) override {
    const ReplayedSeries& track = TrackOf(series);
    auto next = last == kLatestPlace
                    ? track.runs.begin() + static_cast<std::ptrdiff_t>(track.arrived)
                    : std::ranges::upper_bound(track.runs, last, {}, &PlacedRun::place);
    std::vector<PlacedRun> runs;
    while (next != track.runs.begin() && std::ssize(runs) < most) {
      const Measurement& run = (--next)->measurement;
      if (run.outcome == Outcome::kOk && !run.confirmation && IsAnalysed(*next))
        runs.push_back(*next);
    }
    std::ranges::reverse(runs);
    return runs;
  }

  std::vector<PlacedRun> RunsFrom(const Series& series, RunPlace first, int most) override {
    const ReplayedSeries& track = TrackOf(series);
    std::vector<PlacedRun> runs;
    for (auto next = std::ranges::lower_bound(track.runs, first, {}, &PlacedRun::place);
         next != track.runs.end() && std::ssize(runs) < most; ++next) {
      if (IsAnalysed(*next)) runs.push_back(*next);
    }
    return runs;
  }

  std::vector<PlacedRun> RerunsBetween(const Series& series, RunPlace first, RunPlace last,
                                       int most) override {
    const ReplayedSeries& track = TrackOf(series);
    std::vector<PlacedRun> runs;
    for (auto next = std::ranges::upper_bound(track.runs, first, {}, &PlacedRun::place);
         next != track.runs.end() && next->place < last; ++next) {
      const Measurement& run = next->measurement;
      if (run.outcome == Outcome::kOk && !run.excluded && !IsAnalysed(*next)) runs.push_back(*next);
    }
    if (std::ssize(runs) > most) runs.erase(runs.begin(), runs.end() - most);
    return runs;
  }

  void SaveChange(const Series& series, const Change& change) override {
    ReplayedSeries& track = TrackOf(series);
    const auto [known, is_new] =
        track.changes.try_emplace(change.first_after, result_.changes.size());
    if (is_new) result_.changes.emplace_back();
    result_.changes[known->second] = {series, change, track.has_times};
  }

  void WithdrawChange(const Series& series, RunPlace first_after) override {
    result_.changes[TrackOf(series).changes.at(first_after)].withdrawn = true;
  }

  ExtraRuns ExtraRunsOf(const Series& /*series*/) override { return ExtraRuns::kUnwanted; }
  ExtraRuns Confirm(const Series& series, std::optional<RunPlace> /*suspect*/) override {
    return ExtraRunsOf(series);
  }

  std::optional<PeerLevel> LevelOf(SeriesId series) override {
    const ReplayedSeries& track = tracks_[series - 1];
    if (track.group.empty()) return std::nullopt;
    return groups_[track.group].at(RankOf(track.series));
  }

  std::string GroupOf(SeriesId series) override { return tracks_[series - 1].group; }

  void SaveLevel(const std::string& group, const Series& series, const PeerLevel& level) override {
    RemoveLevel(series);
    TrackOf(series).group = group;
    groups_[group][RankOf(series)] = level;
  }

  void RemoveLevel(const Series& series) override {
    groups_[std::exchange(TrackOf(series).group, "")].erase(RankOf(series));
  }

  std::vector<PeerLevel> SlowPeers(const std::string& group, double bound, Better better) override {
    std::vector<PeerLevel> peers;
    for (const auto& [order, level] : groups_[group]) {
      const bool worse = better == Better::kLower ? level.best > bound : level.best < bound;
      if (level.slow || worse) peers.push_back(level);
    }
    return peers;
  }

  std::vector<PeerLevel> Peers(const std::string& group) override {
    std::vector<PeerLevel> peers;
    for (const auto& [order, level] : groups_[group]) {
      if (std::ssize(peers) == kMostPeers) break;
      peers.push_back(level);
    }
    return peers;
  }

  std::vector<IncidentFinding> FindingsOf(const Series& subject, IncidentKind kind) override {
    std::vector<IncidentFinding> findings;
    for (const auto& [id, position] : TrackOf(subject).findings) {
      const Incident& incident = result_.incidents[id - 1].incident;
      if (incident.kind == kind && incident.findings[position].closure != Closure::kWithdrawn) {
        findings.push_back({id, kind, incident.findings[position]});
      }
    }
    return findings;
  }

  bool Holds(IncidentId incident, const Series& subject) override {
    return TrackOf(subject).findings.contains(incident);
  }

  std::vector<IncidentFinding> Neighbours(IncidentKind kind, const Finding& /*finding*/) override {
    std::vector<IncidentFinding> findings;
    for (const auto& [incident, changes] : result_.incidents) {
      if (incident.kind != kind || incident.resolved) continue;
      for (const Finding& finding : incident.findings)
        findings.push_back({incident.id, kind, finding});
    }
    return findings;
  }

  IncidentId Open(IncidentKind kind) override {
    const IncidentId id = std::ssize(result_.incidents) + 1;
    result_.incidents.push_back({{id, kind, SeverityOf(kind), now_, now_}});
    return id;
  }

  void Save(const IncidentFinding& entry) override {
    auto& [incident, changes] = result_.incidents[entry.incident - 1];
    ReplayedSeries& track = TrackOf(entry.finding.series);
    const auto [known, is_new] =
        track.findings.try_emplace(entry.incident, incident.findings.size());
    if (is_new) incident.findings.emplace_back();
    incident.findings[known->second] = entry.finding;
    const Severity severity =
        rules_.SeverityFor(entry.kind, entry.finding.series, entry.finding.model, {})
            .value_or(SeverityOf(entry.kind));
    if (incident.findings.size() == 1 || severity > incident.severity) incident.severity = severity;
    // A change that a rebase has moved is in the list already, at its own place.
    if (const auto& change = entry.finding.change; change && !WasMovedByRewrite(*change)) {
      const std::size_t position = track.changes.at(change->first_after);
      if (std::ranges::find(changes, position) == changes.end()) changes.push_back(position);
    }
    const bool over = std::ranges::all_of(
        incident.findings, [](const Finding& finding) { return finding.closed.has_value(); });
    incident.resolved = over ? std::optional(now_) : std::nullopt;
  }

 private:
  using Rank = std::pair<std::int64_t, SeriesId>;

  static Rank RankOf(const Series& series) { return {PeerOrder(series.key), series.id}; }
  ReplayedSeries& TrackOf(const Series& series) { return tracks_[series.id - 1]; }

  std::vector<ReplayedSeries>& tracks_;
  const Rules& rules_;
  Detection& result_;
  TimePoint now_;
  std::map<std::string, std::map<std::string, SeriesId>> hosts_;  // By benchmark.
  std::map<std::string, std::map<Rank, PeerLevel>> groups_;
};

// The unit and the direction are those of the first run with samples.
Series SeriesOf(SeriesId id, const std::vector<Measurement>& runs) {
  auto first =
      std::ranges::find_if(runs, [](const Measurement& run) { return !run.samples.empty(); });
  if (first == runs.end()) first = runs.begin();
  return {id, first->key, first->unit, first->better.value_or(DefaultBetter(first->unit))};
}

// Puts the runs of a series in the order of their times, and drops repeats as the daemon would.
// Runs without a time can only keep the order that they came in.
void Arrange(std::vector<Measurement>& runs) {
  if (!std::ranges::all_of(runs, [](const Measurement& run) { return run.time.has_value(); }))
    return;
  std::ranges::stable_sort(runs, {}, &Measurement::time);
  std::set<std::pair<TimePoint, std::string>> seen;
  std::erase_if(runs, [&seen](const Measurement& run) {
    return !run.id.empty() && !seen.emplace(*run.time, run.id).second;
  });
}

// Moves the runs to the places that the daemon would give them for their commits.
void PlaceByCommit(ReplayedSeries& track) {
  const auto has_commit = [](const PlacedRun& run) { return !run.measurement.commit.empty(); };
  if (std::ranges::none_of(track.runs, has_commit)) return;
  std::vector<PlacedRun> runs = std::exchange(track.runs, {});
  const std::vector<Point> points = std::exchange(track.points, {});
  std::vector<CommitRun> commits;
  commits.reserve(runs.size());
  for (std::size_t i = 0; i < runs.size(); ++i) {
    commits.push_back(CommitRunOf(runs[i].measurement, points[i]));
  }
  for (const auto& [index, time, placement] : OrderByCommit(std::move(commits)).runs) {
    const RunPlace place{time, std::ssize(track.runs)};
    track.runs.push_back(
        {place, runs[index].median, std::move(runs[index].measurement), placement});
    Point& point = track.points.emplace_back(points[index]);
    point.place = place;
    ApplyPlacement(placement, point);
  }
}

ReplayedSeries TrackOf(SeriesId id, std::vector<Measurement> runs) {
  ReplayedSeries track{SeriesOf(id, runs)};
  Arrange(runs);
  for (Measurement& run : runs) {
    if (const auto fault = FindMismatch(run, track.series.unit, track.series.better)) {
      throw InputError(Label(run.key), *fault);
    }
    const TimePoint previous = track.runs.empty() ? TimePoint::min() : track.runs.back().place.time;
    const TimePoint assumed = track.runs.empty() ? TimePoint() : previous + kAssumedSpacing;
    const RunPlace place{std::max(previous, run.time.value_or(assumed)), std::ssize(track.runs)};
    track.has_times = track.has_times && run.time;
    std::vector<double> samples = SamplesIn(track.series.unit, run);
    track.points.push_back(PointOf(run, samples, place));
    run.samples = std::move(samples);
    track.runs.push_back({place, track.points.back().samples.median, std::move(run)});
  }
  PlaceByCommit(track);
  return track;
}

std::vector<ReplayedSeries> SortIntoSeries(std::vector<Measurement> measurements) {
  std::vector<std::vector<Measurement>> series;
  std::map<SeriesKey, std::size_t> positions;
  for (Measurement& measurement : measurements) {
    const auto [found, is_new] = positions.try_emplace(measurement.key, series.size());
    if (is_new) series.emplace_back();
    series[found->second].push_back(std::move(measurement));
  }
  std::vector<ReplayedSeries> tracks;
  tracks.reserve(series.size());
  for (auto& runs : series) tracks.push_back(TrackOf(std::ssize(tracks) + 1, std::move(runs)));
  return tracks;
}

void AddCounterChanges(const ReplayedSeries& track, Detection& result) {
  std::vector<RunSummary> runs;
  runs.reserve(track.runs.size());
  for (const auto& [place, median, run, placement] : track.runs) {
    runs.push_back({.place = place,
                    .outcome = run.outcome,
                    .confirmation = run.confirmation,
                    .excluded = run.excluded,
                    .counters = run.counters,
                    .placement = placement});
  }
  for (CounterChange& change : FindCounterChanges(runs)) {
    result.counter_changes.push_back({track.series, std::move(change), track.has_times});
  }
}

}  // namespace

Detection Replay(std::vector<Measurement> measurements, const Rules& rules) {
  Detection result;
  std::vector<ReplayedSeries> tracks = SortIntoSeries(std::move(measurements));
  std::vector<std::pair<RunPlace, ReplayedSeries*>> order;
  for (ReplayedSeries& track : tracks) {
    track.analyzed =
        AnalyzedSeries{SeriesState(track.series.better, SettingsOfTrack(rules, track))};
    for (const PlacedRun& run : track.runs) order.emplace_back(run.place, &track);
    result.runs += std::ranges::count(track.points, false, &Point::excluded);
  }
  std::ranges::sort(order);

  MemoryStore memory(tracks, rules, result);
  for (const auto& [place, track] : order) {
    const Point& point = track->points[track->arrived++];
    const SeriesState& state = track->analyzed->state;
    const bool was_retired = state.retired();
    memory.SetTime(place.time);
    IncidentTracker tracker(memory, place.time);
    SeriesAnalyzer(memory, memory, tracker, Reanalysis())
        .Follow(track->series, *track->analyzed, point);
    if (PeerTracker::IsDue(state, point) || state.retired() != was_retired) {
      PeerTracker peers(memory, tracker);
      peers.Update(track->series, state);
      peers.Compare();
    }
  }
  for (const ReplayedSeries& track : tracks) {
    result.series.push_back({track.series, track.analyzed->state.levels().standing()});
    AddCounterChanges(track, result);
  }
  return result;
}

}  // namespace benchwatch
