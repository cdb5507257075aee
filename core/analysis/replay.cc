#include "core/analysis/replay.h"

#include <algorithm>
#include <map>
#include <utility>

#include "core/analysis/differences.h"
#include "core/analysis/judge.h"
#include "core/analysis/statistics.h"
#include "core/model/wording.h"

namespace benchwatch {
namespace {

// Runs without a time are taken to be this far apart, so that windows of runs can be counted.
constexpr Duration kAssumedSpacing = std::chrono::hours(1);

struct Track {
  Series series;
  std::optional<Watched> watched;
  std::vector<PlacedRun> runs;  // All of them; the place's sequence is the position here.
  std::size_t arrived = 0;
  bool has_times = true;
  std::map<RunPlace, std::size_t> changes;  // Their positions in the result.
  std::vector<std::pair<IncidentId, std::size_t>> findings;
};

// The daemon's store, in memory.
class Memory final : public Records, public Casebook {
 public:
  Memory(std::vector<Track>& tracks, Detection& result) : tracks_(tracks), result_(result) {}

  void SetTime(TimePoint now) { now_ = now; }

  std::int64_t SeriesCount() override { return std::ssize(tracks_); }
  Series GetSeries(SeriesId id) override { return tracks_[id - 1].series; }
  std::optional<int> GpuIndex(const SeriesKey& /*key*/) override { return std::nullopt; }

  std::vector<PlacedRun> RunsUpTo(const Series& series, RunPlace last, int most) override {
    const Track& track = TrackOf(series);
    std::vector<PlacedRun> runs;
    std::int64_t next = static_cast<std::int64_t>(track.arrived) - 1;
    if (last != kLatestPlace) next = std::min(next, last.sequence);
    for (; next >= 0 && std::ssize(runs) < most; --next) {
      const Measurement& run = track.runs[next].measurement;
      if (run.outcome == Outcome::kOk && !run.confirmation) runs.push_back(track.runs[next]);
    }
    std::ranges::reverse(runs);
    return runs;
  }

  std::vector<PlacedRun> RunsFrom(const Series& series, RunPlace first, int most) override {
    const Track& track = TrackOf(series);
    const auto end = std::min(static_cast<std::int64_t>(track.arrived), first.sequence + most);
    return {track.runs.begin() + first.sequence, track.runs.begin() + end};
  }

  void SaveChange(const Series& series, const Change& change) override {
    Track& track = TrackOf(series);
    const auto [known, is_new] =
        track.changes.try_emplace(change.first_after, result_.changes.size());
    if (is_new) result_.changes.push_back({series, change, track.has_times});
    result_.changes[known->second].withdrawn = false;
  }

  void WithdrawChange(const Series& series, RunPlace first_after) override {
    result_.changes[TrackOf(series).changes.at(first_after)].withdrawn = true;
  }

  ExtraRuns Confirm(const Series& /*series*/, std::optional<RunPlace> /*suspect*/) override {
    return ExtraRuns::kUnwanted;
  }

  std::optional<PeerLevel> LevelOf(SeriesId series) override {
    const auto group = group_of_.find(series);
    if (group == group_of_.end()) return std::nullopt;
    return groups_[group->second].at(PeerOrder(series));
  }

  void SaveLevel(const std::string& group, const PeerLevel& level) override {
    groups_[std::exchange(group_of_[level.series], group)].erase(PeerOrder(level.series));
    groups_[group][PeerOrder(level.series)] = level;
  }

  std::vector<PeerLevel> Peers(const std::string& group) override {
    std::vector<PeerLevel> peers;
    for (const auto& [order, level] : groups_[group]) {
      if (std::ssize(peers) == kMostPeers) break;
      peers.push_back(level);
    }
    return peers;
  }

  std::vector<Case> CasesOf(const Series& subject, IncidentKind kind) override {
    std::vector<Case> cases;
    for (const auto& [id, position] : TrackOf(subject).findings) {
      if (IncidentAt(id).kind == kind) cases.push_back({id, IncidentAt(id).findings[position]});
    }
    std::ranges::sort(cases, std::greater(), &Case::incident);
    return cases;
  }

  std::vector<Case> Neighbours(IncidentKind kind, const Finding& /*finding*/) override {
    std::vector<Case> cases;
    for (const auto& [incident, changes] : result_.incidents) {
      if (incident.kind != kind || incident.resolved) continue;
      for (const Finding& finding : incident.findings) cases.push_back({incident.id, finding});
    }
    return cases;
  }

  IncidentId Open(IncidentKind kind) override {
    const IncidentId id = std::ssize(result_.incidents) + 1;
    result_.incidents.push_back({{id, kind, SeverityOf(kind), now_, now_}});
    return id;
  }

  void Save(const Case& entry) override {
    auto& [incident, changes] = result_.incidents[entry.incident - 1];
    Track& track = TrackOf(entry.finding.series);
    const auto known = std::ranges::find(track.findings, entry.incident,
                                         &std::pair<IncidentId, std::size_t>::first);
    if (known != track.findings.end()) {
      incident.findings[known->second] = entry.finding;
    } else {
      track.findings.emplace_back(entry.incident, incident.findings.size());
      incident.findings.push_back(entry.finding);
    }
    if (const auto& change = entry.finding.change) {
      const std::size_t position = track.changes.at(change->first_after);
      if (std::ranges::find(changes, position) == changes.end()) changes.push_back(position);
    }
    const bool over = std::ranges::all_of(
        incident.findings, [](const Finding& finding) { return finding.closed.has_value(); });
    incident.resolved = over ? std::optional(now_) : std::nullopt;
  }

 private:
  Track& TrackOf(const Series& series) { return tracks_[series.id - 1]; }
  Incident& IncidentAt(IncidentId id) { return result_.incidents[id - 1].incident; }

  std::vector<Track>& tracks_;
  Detection& result_;
  TimePoint now_;
  std::map<SeriesId, std::string> group_of_;
  std::map<std::string, std::map<std::int64_t, PeerLevel>> groups_;
};

void AddRun(Track& track, Measurement measurement) {
  const bool has_samples = std::ranges::any_of(
      track.runs, [](const PlacedRun& run) { return !run.measurement.samples.empty(); });
  if (!has_samples) {
    track.series.unit = measurement.unit;
    track.series.better = measurement.better.value_or(DefaultBetter(measurement.unit));
  }
  if (const auto fault = FindMismatch(measurement, track.series.unit, track.series.better)) {
    throw InputError(Label(measurement.key), *fault);
  }
  measurement.samples = SamplesIn(track.series.unit, measurement);
  // A series keeps its order even if its times do not.
  const TimePoint previous = track.runs.empty() ? TimePoint::min() : track.runs.back().place.time;
  const TimePoint assumed = track.runs.empty() ? TimePoint() : previous + kAssumedSpacing;
  const RunPlace place{std::max(previous, measurement.time.value_or(assumed)),
                       std::ssize(track.runs)};
  track.has_times = track.has_times && measurement.time;
  const double median = measurement.samples.empty() ? 0 : Median(measurement.samples);
  track.runs.push_back({place, median, std::move(measurement)});
}

std::vector<Track> SortIntoSeries(std::vector<Measurement> measurements) {
  std::vector<Track> tracks;
  std::map<SeriesKey, std::size_t> positions;
  for (Measurement& measurement : measurements) {
    const auto [found, is_new] = positions.try_emplace(measurement.key, tracks.size());
    if (is_new) tracks.push_back({{std::ssize(tracks) + 1, measurement.key}});
    AddRun(tracks[found->second], std::move(measurement));
  }
  return tracks;
}

void AddCounterChanges(const Track& track, Detection& result) {
  std::vector<RunSummary> runs;
  runs.reserve(track.runs.size());
  for (const auto& [place, median, run] : track.runs) {
    runs.push_back({.place = place,
                    .outcome = run.outcome,
                    .confirmation = run.confirmation,
                    .counters = run.counters});
  }
  for (CounterChange& change : FindCounterChanges(runs)) {
    result.counter_changes.push_back({track.series, std::move(change), track.has_times});
  }
}

}  // namespace

Detection Replay(std::vector<Measurement> measurements, const Rules& rules) {
  Detection result{.runs = std::ssize(measurements)};
  std::vector<Track> tracks = SortIntoSeries(std::move(measurements));
  std::vector<std::pair<RunPlace, Track*>> turns;
  for (Track& track : tracks) {
    track.watched = Watched{SeriesWatch(track.series.better, rules.For(track.series))};
    for (const PlacedRun& run : track.runs) turns.emplace_back(run.place, &track);
  }
  std::ranges::sort(turns);

  Memory memory(tracks, result);
  for (const auto& [place, track] : turns) {
    const Measurement& run = track->runs[track->arrived++].measurement;
    memory.SetTime(place.time);
    Judge(memory, memory, place.time)
        .Follow(track->series, *track->watched,
                {.place = place,
                 .outcome = run.outcome,
                 .samples = run.samples.empty() ? Quartiles() : QuartilesOf(run.samples),
                 .sample_count = std::ssize(run.samples),
                 .confirmation = run.confirmation});
  }
  for (const Track& track : tracks) {
    result.series.push_back({track.series, track.watched->watch.levels().standing()});
    AddCounterChanges(track, result);
  }
  return result;
}

}  // namespace benchwatch
