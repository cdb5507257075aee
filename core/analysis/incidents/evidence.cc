#include "core/analysis/incidents/evidence.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "core/analysis/incidents/code_evidence.h"
#include "core/analysis/incidents/differences.h"
#include "core/model/diagnosis.h"

namespace benchwatch {
namespace {

using Runs = std::vector<PlacedRun>;

constexpr int kRunsEachSide = 7;
// More peers would add no information, and every series of a fleet may need this at once.
constexpr int kEnoughMoved = 8;
// This many other hosts or peers show whether a value is shared.
constexpr int kAskedAboutValues = 7;
// With fewer different values than this, hosts may simply be at different versions.
constexpr std::size_t kFewestOwnValues = 4;
// A run is plainly bad if it is this many times as far from the old level as any good run.
constexpr double kPlainlyBad = 3;

void Identify(SeriesStore& series_store, const Measurement& run, Finding& finding) {
  finding.model = ModelOf(run);
  finding.gpu_index = series_store.GpuIndex(finding.series.key);
  finding.command = run.command;
}

Duration SpacingOf(const Runs& runs) {
  if (runs.size() < 2) return {};
  return (runs.back().place.time - runs.front().place.time) / (std::ssize(runs) - 1);
}

std::optional<PlacedRun> LastRun(SeriesStore& series_store, const Series& series, TimePoint until) {
  Runs runs = series_store.RunsUpTo(series, LastPlaceAt(until), 1);
  return runs.empty() ? std::nullopt : std::optional(std::move(runs.back()));
}

// The peer's last run from the time in which the finding's change showed, or else its first after.
std::optional<PlacedRun> RunAlongside(SeriesStore& series_store, const Series& peer,
                                      const Finding& finding) {
  // The other cards of its host ran the job just before it.
  const TimePoint since =
      finding.since() - std::min<Duration>(finding.run_spacing / 4, std::chrono::minutes(5));
  std::optional<PlacedRun> run = LastRun(series_store, peer, finding.change->detected_time);
  if (run && run->place.time >= since) return run;
  for (PlacedRun& next : series_store.RunsFrom(peer, {since}, 1)) {
    if (next.place.time <= finding.evidence_until.time &&
        next.measurement.outcome == Outcome::kOk) {
      return std::move(next);
    }
  }
  return std::nullopt;
}

PeerCount CountPeers(SeriesStore& series_store, const Finding& finding,
                     const Measurement& good_run) {
  PeerCount count;
  const std::string group = PeerGroupOf(finding.series, good_run);
  if (group.empty()) return count;
  const double loss = RatioPercent(finding.change->before, finding.change->after);
  for (const PeerLevel& level : series_store.Peers(group)) {
    if (count.moved == kEnoughMoved) break;
    if (level.series == finding.series.id) continue;
    const auto has_moved = [&](const PlacedRun& run) {
      const bool worse = (run.median > level.baseline) == (finding.series.better == Better::kLower);
      return worse && RatioPercent(level.baseline, run.median) >= loss / 2;
    };
    const Series peer = series_store.GetSeries(level.series);
    const std::optional<PlacedRun> run = RunAlongside(series_store, peer, finding);
    if (!run) continue;
    ++count.compared;
    if (has_moved(*run)) {
      ++count.moved;
    } else if (!finding.differences.empty()) {
      // A roll-out may have reached the peer a little later.
      const PlacedRun latest =
          LastRun(series_store, peer, finding.evidence_until.time).value_or(*run);
      if (!has_moved(latest) && Shows(latest.measurement, finding.differences.front())) {
        ++count.spared;
      }
    }
  }
  return count;
}

// Whether no two hosts share a value of the difference, as with a boot id or a serial number.
bool IsEachHostsOwn(const Difference& difference, const std::string& host, const Runs& elsewhere) {
  std::map<std::string, std::string> owners{{difference.before, host}, {difference.after, host}};
  for (const PlacedRun& run : elsewhere) {
    const auto value = run.measurement.environment.find(difference.name);
    if (value == run.measurement.environment.end()) continue;
    const std::string& other = run.measurement.key.host;
    if (owners.try_emplace(value->second, other).first->second != other) return false;
  }
  return owners.size() >= kFewestOwnValues;
}

void DropEachHostsOwnValues(SeriesStore& series_store, Finding& finding) {
  if (std::ranges::all_of(finding.differences, HasKnownMeaning)) return;
  Runs elsewhere;
  for (const Series& other : series_store.OnOtherHosts(finding.series, kAskedAboutValues)) {
    for (const TimePoint time : {finding.since() - Duration(1), finding.evidence_until.time}) {
      if (auto run = LastRun(series_store, other, time)) elsewhere.push_back(std::move(*run));
    }
  }
  std::erase_if(finding.differences, [&](const Difference& difference) {
    return !HasKnownMeaning(difference) &&
           IsEachHostsOwn(difference, finding.series.key.host, elsewhere);
  });
}

// Whether the trouble had surely begun by `first_bad`. A faint change may be placed too early.
bool HadBegun(const Finding& finding, const Runs& good, const PlacedRun& first_bad) {
  if (!finding.change) return true;
  const auto distance = [&finding](const PlacedRun& run) {
    return std::abs(run.median - finding.change->before);
  };
  return !finding.change->gradual && std::ranges::all_of(good, [&](const PlacedRun& run) {
    return distance(first_bad) > kPlainlyBad * distance(run);
  });
}

}  // namespace

void GatherEvidence(SeriesStore& series_store, IncidentKind kind, Finding& finding) {
  const Series& series = finding.series;
  Runs bad = series_store.RunsFrom(series, finding.first_bad, kRunsEachSide);
  if (bad.empty()) return;
  const bool went_wrong = kind == IncidentKind::kWrongAnswer || kind == IncidentKind::kFailingJob;
  if (went_wrong && finding.detail.empty()) finding.detail = bad.front().measurement.detail;
  Identify(series_store, bad.front().measurement, finding);
  // What happened after the trouble had been seen is no cause of it.
  const RunPlace seen = finding.change ? LastPlaceAt(finding.change->detected_time) : kLatestPlace;
  std::erase_if(bad, [&](const PlacedRun& run) {
    return run.place > std::min(seen, finding.evidence_until) ||
           (run.measurement.outcome == Outcome::kOk) == went_wrong;
  });

  // What a drift is to be compared with lies further back.
  const int gap = finding.change && finding.change->gradual ? 64 : 0;
  Runs good = series_store.RunsUpTo(series, JustBefore(finding.first_bad), kRunsEachSide + gap);
  good.resize(std::min<std::size_t>(good.size(), kRunsEachSide));
  if (good.size() > 1) finding.run_spacing = SpacingOf(good);
  if (finding.model.empty() && !good.empty()) finding.model = ModelOf(good.back().measurement);

  finding.differences = FindDifferences(good, bad);
  const bool is_sharp = !bad.empty() && HadBegun(finding, good, bad.front());
  if (is_sharp) {
    std::erase_if(finding.differences, [&bad](const Difference& difference) {
      return ShowsOldValue(bad.front().measurement, difference);
    });
  }
  DropEachHostsOwnValues(series_store, finding);
  WeighCodeEvidence(series_store, good, bad, is_sharp, finding);
  finding.peers = finding.change && !good.empty()
                      ? CountPeers(series_store, finding, good.back().measurement)
                      : PeerCount();
  if (finding.change) AddLimiter(good, bad, finding.differences);
}

void GatherEvidence(SeriesStore& series_store, const PeerLevel& middle,
                    std::span<const PeerLevel> others, Finding& finding) {
  const Runs own = series_store.RunsUpTo(finding.series, kLatestPlace, kRunsEachSide);
  if (own.empty()) return;
  Identify(series_store, own.back().measurement, finding);
  finding.run_spacing = SpacingOf(own);
  // Old history tells nothing of whether the card is still in use.
  if (finding.peers.compared == 0 && own.back().measurement.history == true)
    finding.held_back = true;
  finding.peers = {.compared = static_cast<int>(others.size())};
  const Runs usual =
      series_store.RunsUpTo(series_store.GetSeries(middle.series), kLatestPlace, kRunsEachSide);
  finding.differences = FindDifferences(usual, own);

  Runs rest;
  for (const PeerLevel& peer :
       others.first(std::min<std::size_t>(others.size(), kAskedAboutValues))) {
    if (peer.series == middle.series) continue;
    std::ranges::move(series_store.RunsUpTo(series_store.GetSeries(peer.series), kLatestPlace, 1),
                      std::back_inserter(rest));
  }
  // Any two healthy cards may differ in these, and in any value that the peers do not share.
  std::erase_if(finding.differences, [&rest](const Difference& difference) {
    const auto sharing = std::ranges::count_if(
        rest, [&](const PlacedRun& run) { return ShowsOldValue(run.measurement, difference); });
    return difference.name == "pci_address" || difference.name == "numa_node" ||
           difference.name == "ecc_corrected" || difference.name == "cpu" ||
           (!HasKnownMeaning(difference) && 2 * sharing < std::ssize(rest));
  });
  AddLimiter(usual, own, finding.differences);
}

}  // namespace benchwatch
