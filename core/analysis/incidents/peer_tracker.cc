#include "core/analysis/incidents/peer_tracker.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/analysis/incidents/evidence.h"
#include "core/analysis/statistics.h"

namespace benchwatch {
namespace {

constexpr IncidentKind kKind = IncidentKind::kSlowerThanPeers;
// FindBetterPeer finds no series slow that is within this factor of the sample's median.
constexpr double kSurelyFine = 1.01;
// A device with more than this share of its largest loss left has not recovered.
constexpr double kShareOfGapLeft = 0.9;

double BoundOfFine(std::span<const PeerLevel> sample, Better better) {
  std::vector<double> baselines;
  baselines.reserve(sample.size());
  for (const PeerLevel& peer : sample) baselines.push_back(peer.baseline);
  const double median = Median(baselines);
  return better == Better::kLower ? median * kSurelyFine : median / kSurelyFine;
}

}  // namespace

bool PeerTracker::IsDue(const SeriesState& state, const Point& point) {
  return point.decisions != Decisions() ||
         (state.settled() && state.settled()->place == point.place);
}

void PeerTracker::Update(const Series& series, const SeriesState& state) {
  const std::optional<SettledLevel>& settled = state.settled();
  std::string group;
  if (settled && !state.retired()) {
    group =
        PeerGroupOf(series, series_store_.RunsUpTo(series, settled->place, 1).at(0).measurement);
  }
  const std::string old_group = series_store_.GroupOf(series.id);
  if (!old_group.empty() && old_group != group) {
    changed_[old_group].better = series.better;
    changed_[old_group].updated.erase(series.id);
    changed_[old_group].lost_member = true;
  }
  const bool was_slow = !old_group.empty() && series_store_.LevelOf(series.id)->slow;
  if (group.empty()) {
    if (was_slow) Close(series, state.retired() ? Closure::kRetired : Closure::kWithdrawn);
    if (!old_group.empty()) series_store_.RemoveLevel(series);
    return;
  }

  const bool accepted = state.may_differ_from_peers();
  if (was_slow && accepted) Close(series, Closure::kAccepted);
  series_store_.SaveLevel(group, series,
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
  const std::vector<PeerLevel> sample = series_store_.Peers(group);
  const bool sample_changed =
      changed.lost_member || std::ranges::any_of(sample, [&changed](const PeerLevel& peer) {
        return changed.updated.contains(peer.series);
      });
  // Every member is compared with the sample, so a change in the sample concerns all of them.
  std::vector<PeerLevel> candidates;
  if (!sample_changed) {
    for (const SeriesId series : changed.updated)
      candidates.push_back(*series_store_.LevelOf(series));
  } else if (std::ssize(sample) < kMostPeers) {
    candidates = sample;
  } else {
    candidates =
        series_store_.SlowPeers(group, BoundOfFine(sample, changed.better), changed.better);
  }
  for (const PeerLevel& level : candidates) CompareOne(group, level, sample, changed.better);
}

void PeerTracker::CompareOne(const std::string& group, PeerLevel level,
                             std::span<const PeerLevel> sample, Better better) {
  const auto find_peer = [&](double min_change_percent) {
    return FindBetterPeer(level, sample, better, min_change_percent, series_store_.SeriesCount());
  };
  // Most series are fine by any rule, and need not be looked up.
  if (!level.slow && !find_peer(0)) return;
  const Series series = series_store_.GetSeries(level.series);
  const std::optional<PeerLevel> peer =
      find_peer(series_store_.SettingsOf(series).min_change_percent);
  if (peer) {
    std::vector<PeerLevel> others(sample.begin(), sample.end());
    std::erase_if(others, [&series](const PeerLevel& one) { return one.series == series.id; });
    const RunPlace first = series_store_.RunsFrom(series, kEarliestPlace, 1).at(0).place;
    tracker_.Report(
        {.kind = kKind,
         .finding = Finding{.series = series,
                            .first_bad = first,
                            .gap = Gap{peer->baseline, level.best, level.best}},
         .describe =
             [&](Finding& finding) { GatherEvidence(series_store_, *peer, others, finding); },
         .replaces =
             [&](const Finding& open) {
               return open.first_bad != first || open.peers.compared != std::ssize(others);
             }},
        {});
  } else if (level.slow && !Clear(series, level)) {
    return;
  }
  if (std::exchange(level.slow, peer.has_value()) != peer.has_value()) {
    series_store_.SaveLevel(group, series, level);
  }
}

// A device has recovered only if its own level has come back. Otherwise its peers have changed.
bool PeerTracker::Clear(const Series& series, const PeerLevel& level) {
  const std::optional<Finding> open = tracker_.FindOpen(kKind, series);
  if (!open) return true;
  if (tracker_.importing() && !open->held_back) return false;
  const bool improved = std::abs(level.best - open->gap->expected) <
                        kShareOfGapLeft * std::abs(open->gap->worst - open->gap->expected);
  Close(series, improved ? Closure::kRecovered : Closure::kWithdrawn);
  return true;
}

void PeerTracker::Close(const Series& series, Closure closure) {
  const std::vector<PlacedRun> latest = series_store_.RunsUpTo(series, kLatestPlace, 1);
  tracker_.Clear(kKind, series, {.time = latest.empty() ? TimePoint() : latest.back().place.time},
                 closure);
}

}  // namespace benchwatch
