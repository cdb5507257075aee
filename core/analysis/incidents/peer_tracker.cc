#include "core/analysis/incidents/peer_tracker.h"

#include <algorithm>
#include <utility>

#include "core/analysis/incidents/evidence.h"
#include "core/analysis/statistics.h"

namespace benchwatch {
namespace {

constexpr IncidentKind kKind = IncidentKind::kSlowerThanPeers;
// FindBetterPeer finds no series slow that is within this factor of the sample's median.
constexpr double kSurelyFine = 1.01;

double BoundOfFine(std::span<const PeerLevel> sample, Better better) {
  std::vector<double> baselines;
  baselines.reserve(sample.size());
  for (const PeerLevel& peer : sample) baselines.push_back(peer.baseline);
  const double median = Median(baselines);
  return better == Better::kLower ? median * kSurelyFine : median / kSurelyFine;
}

}  // namespace

bool PeerTracker::IsDue(const SeriesState& watch, const Point& point) {
  return point.decisions != Decisions() ||
         (watch.settled() && watch.settled()->place == point.place);
}

void PeerTracker::Update(const Series& series, const SeriesState& watch) {
  const std::optional<SettledLevel>& settled = watch.settled();
  std::string group;
  if (settled && !watch.retired()) {
    group = PeerGroupOf(series, records_.RunsUpTo(series, settled->place, 1).at(0).measurement);
  }
  const std::string old_group = records_.GroupOf(series.id);
  if (!old_group.empty() && old_group != group) {
    changed_[old_group].better = series.better;
    changed_[old_group].updated.erase(series.id);
    changed_[old_group].lost_member = true;
  }
  const bool was_slow = !old_group.empty() && records_.LevelOf(series.id)->slow;
  if (group.empty()) {
    if (was_slow) Close(series, watch.retired() ? Closure::kRetired : Closure::kWithdrawn);
    if (!old_group.empty()) records_.RemoveLevel(series);
    return;
  }

  const bool accepted = watch.may_differ_from_peers();
  if (was_slow && accepted) Close(series, Closure::kAccepted);
  records_.SaveLevel(group, series,
                     {.series = series.id,
                      .baseline = settled->baseline,
                      .best = settled->best,
                      .noise_percent = settled->noise_percent,
                      .slow = was_slow && !accepted,
                      .accepted = accepted});
  changed_[group].better = series.better;
  changed_[group].updated.insert(series.id);
  if (group != old_group) joined_.insert(series.id);
}

void PeerTracker::Compare() {
  for (const auto& [group, changed] : std::exchange(changed_, {})) CompareGroup(group, changed);
}

void PeerTracker::CompareGroup(const std::string& group, const ChangedGroup& changed) {
  const std::vector<PeerLevel> sample = records_.Peers(group);
  const bool sample_changed =
      changed.lost_member || std::ranges::any_of(sample, [&changed](const PeerLevel& peer) {
        return changed.updated.contains(peer.series);
      });
  // Every member is held against the sample, so a change in the sample concerns all of them.
  std::vector<PeerLevel> candidates;
  if (!sample_changed) {
    for (const SeriesId series : changed.updated) candidates.push_back(*records_.LevelOf(series));
  } else if (std::ssize(sample) < kMostPeers) {
    candidates = sample;
  } else {
    candidates = records_.SlowPeers(group, BoundOfFine(sample, changed.better), changed.better);
  }
  for (const PeerLevel& level : candidates) CompareOne(group, level, sample, changed.better);
}

void PeerTracker::CompareOne(const std::string& group, PeerLevel level,
                             std::span<const PeerLevel> sample, Better better) {
  const auto find_peer = [&](double min_change_percent) {
    return FindBetterPeer(level, sample, better, min_change_percent, records_.SeriesCount());
  };
  // Most series are fine by any rule, and need not be looked up.
  if (!level.slow && !find_peer(0)) return;
  const Series series = records_.GetSeries(level.series);
  const std::optional<PeerLevel> peer = find_peer(records_.SettingsOf(series).min_change_percent);
  if (peer) {
    std::vector<PeerLevel> others(sample.begin(), sample.end());
    std::erase_if(others, [&series](const PeerLevel& one) { return one.series == series.id; });
    const RunPlace first = records_.RunsFrom(series, kEarliestPlace, 1).at(0).place;
    tracker_.Raise(
        {.kind = kKind,
         .finding = {.series = series,
                     .first_bad = first,
                     .gap = Gap{peer->baseline, level.best, level.best}},
         .describe = [&](Finding& finding) { GatherEvidence(records_, *peer, others, finding); },
         .replaces =
             [&](const Finding& open) {
               return open.first_bad != first || open.peers.compared != std::ssize(others);
             }},
        {});
  } else if (level.slow) {
    Close(series, Closure::kRecovered);
  }
  if (std::exchange(level.slow, peer.has_value()) != peer.has_value()) {
    records_.SaveLevel(group, series, level);
  }
}

void PeerTracker::Close(const Series& series, Closure closure) {
  const std::vector<PlacedRun> latest = records_.RunsUpTo(series, kLatestPlace, 1);
  tracker_.Clear(kKind, series, {.time = latest.empty() ? TimePoint() : latest.back().place.time},
                 closure);
}

}  // namespace benchwatch
