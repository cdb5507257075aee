#include "core/analysis/judge.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/analysis/differences.h"
#include "core/analysis/evidence.h"
#include "core/base/text.h"

namespace benchwatch {
namespace {

using Kind = IncidentKind;

// A regression of one lone series is announced at this many standard errors.
constexpr double kStrengthForOne = 6;
// One that extra runs have not confirmed is announced anyway once it has lasted this much longer.
constexpr int kRunsOfPatience = 8;
// The evidence is gathered anew for this many runs, while peers catch up.
constexpr int kFreshRuns = 6;
constexpr int kRunsBetweenPeerChecks = 64;

// With normal tails, this keeps the rate of false alerts for a whole fleet at that of one series.
double StrengthNeeded(std::int64_t series_count) {
  return std::sqrt(kStrengthForOne * kStrengthForOne +
                   2 * std::log(static_cast<double>(series_count)));
}

// Nothing while extra runs are awaited.
std::optional<Confirmation> ConfirmationOf(const Regression& regression, ExtraRuns extra_runs,
                                           std::int64_t runs_since_found) {
  if (regression.confirmed_by > 0) return Confirmation::kConfirmed;
  if (extra_runs == ExtraRuns::kUnwanted) return Confirmation::kNotNeeded;
  if (extra_runs == ExtraRuns::kNoAgent && !regression.contradicted) return Confirmation::kNoAgent;
  if (extra_runs != ExtraRuns::kOverdue && runs_since_found < kRunsOfPatience) return std::nullopt;
  return regression.contradicted ? Confirmation::kContradicted : Confirmation::kAgentBusy;
}

bool IsTimeForPeers(std::int64_t runs) {
  return runs % kRunsBetweenPeerChecks == 0 ||
         (runs <= 3 * LevelWatch::kRunsForBaseline && runs % LevelWatch::kRunsForBaseline == 0);
}

RunName NameAt(Records& records, const Series& series, RunPlace place) {
  const std::vector<PlacedRun> runs = records.RunsUpTo(series, place, 1);
  return runs.empty() ? RunName() : NameOf(runs.back());
}

}  // namespace

void Judge::Learn(const Series& series, SeriesWatch& watch, const Point& point) {
  const LevelNews news = watch.Add(
      point, [&](RunPlace last, int most) { return records_.RunsUpTo(series, last, most); });
  if (news.withdrawn) records_.WithdrawChange(series, *news.withdrawn);
  if (news.change) records_.SaveChange(series, *news.change);
}

void Judge::Follow(const Series& series, Watched& watched, const Point& point) {
  const Detector& detector = watched.watch.levels().detector();
  const std::int64_t runs_at_level = detector.runs_at_level();
  Learn(series, watched.watch, point);
  if (!watched.at_rest || watched.watch.HasConcern()) Reconcile(series, watched);
  if (point.outcome != Outcome::kOk || point.confirmation) return;
  if (detector.settings().notify_counters) CheckCounters(series, watched.watch);
  const bool changed = detector.runs_at_level() != runs_at_level + 1;
  if (changed || IsTimeForPeers(detector.runs())) CompareWithPeers(series, watched.watch);
}

void Judge::Reconcile(const Series& series, Watched& watched) {
  const SeriesWatch& watch = watched.watch;
  const bool regressed = ReconcileRegression(series, watch);
  const bool wrong =
      ReconcileSpell(Kind::kWrongAnswer, series, watch, watch.outcomes().wrong_answers());
  const bool failing =
      ReconcileSpell(Kind::kFailingJob, series, watch, watch.outcomes().failures());
  watched.at_rest = !regressed && !wrong && !failing && !watch.HasConcern();
}

bool Judge::ReconcileRegression(const Series& series, const SeriesWatch& watch) {
  const LevelWatch& levels = watch.levels();
  const auto& suspicion = levels.suspicion();
  const ExtraRuns extra_runs =
      records_.Confirm(series, suspicion ? std::optional(suspicion->place()) : std::nullopt);
  if (!levels.regression()) return keeper_.Clear(Kind::kRegression, series, watch.age());

  const Regression& regression = *levels.regression();
  const std::int64_t runs_since_found = levels.detector().runs() - 1 - regression.found_at;
  const auto confirmation = ConfirmationOf(regression, extra_runs, runs_since_found);
  keeper_.Raise(
      {.finding = {.series = series,
                   .first_bad = regression.first_bad,
                   .gap = Gap{regression.expected, regression.level, regression.level},
                   .confirmation = confirmation.value_or(Confirmation::kNotNeeded),
                   .extra_runs = regression.confirmed_by},
       .convincing = confirmation && levels.Strength() >= StrengthNeeded(records_.SeriesCount()),
       .fresh = levels.detector().runs() - regression.shift.detected_at <= kFreshRuns,
       .describe =
           [&](Finding& finding) {
             const Shift& shift = regression.shift;
             finding.change = Change{shift, NameAt(records_, series, shift.last_before),
                                     NameAt(records_, series, shift.first_after)};
             GatherEvidence(records_, Kind::kRegression, finding);
           }},
      watch.age());
  return true;
}

bool Judge::ReconcileSpell(Kind kind, const Series& series, const SeriesWatch& watch,
                           const std::optional<BadSpell>& spell) {
  if (!spell) return keeper_.Clear(kind, series, watch.age());
  keeper_.Raise({.kind = kind,
                 .finding = {series, spell->first_bad, spell->run_spacing},
                 .fresh = false,
                 .describe = [&](Finding& finding) { GatherEvidence(records_, kind, finding); }},
                watch.age());
  return true;
}

void Judge::CheckCounters(const Series& series, const SeriesWatch& watch) {
  constexpr Kind kKind = Kind::kCounterChange;
  const std::vector<PlacedRun> runs = records_.RunsUpTo(series, *watch.latest(), 2);
  const NumberMap& counters = runs.back().measurement.counters;
  // While a finding is open, the run before it is what counts.
  PlacedRun reference = runs.front();
  RunPlace first_bad = runs.back().place;
  for (const Case& entry : book_.CasesOf(series, kKind)) {
    if (entry.finding.closed) continue;
    first_bad = entry.finding.first_bad;
    const std::vector<PlacedRun> earlier = records_.RunsUpTo(series, first_bad, 2);
    if (!earlier.empty()) reference = earlier.front();
  }
  std::vector<std::string> lines;
  for (const CounterChange& change : CompareCounters(reference.measurement.counters, counters)) {
    lines.push_back(fmt::format("{} {} -> {}", change.name, change.before, change.after));
  }
  if (lines.empty()) {
    keeper_.Clear(kKind, series, watch.age());
    return;
  }
  keeper_.Raise({.kind = kKind,
                 .finding = {.series = series, .first_bad = first_bad, .detail = Join(lines, ", ")},
                 .fresh = false,
                 .describe = [&](Finding& finding) { GatherEvidence(records_, kKind, finding); }},
                watch.age());
}

void Judge::CompareWithPeers(const Series& series, const SeriesWatch& watch) {
  const Standing standing = watch.levels().standing();
  const Detector& detector = watch.levels().detector();
  if (!standing.baseline || detector.settings().method == Method::kLimits) return;
  const std::string group =
      PeerGroupOf(series, records_.RunsUpTo(series, *watch.latest(), 1).at(0).measurement);
  if (group.empty()) return;

  PeerLevel own = records_.LevelOf(series.id).value_or(PeerLevel{.series = series.id});
  const auto [lower, higher] = std::minmax(*standing.baseline, *standing.level);
  own.baseline = *standing.baseline;
  own.best = series.better == Better::kLower ? lower : higher;
  own.noise_percent = *standing.noise_percent;
  records_.SaveLevel(group, own);

  const std::vector<PeerLevel> peers = records_.Peers(group);
  ReconcilePeer(group, own, peers, detector);
  // In a small group, this series may be what the others lacked for a verdict.
  if (std::ssize(peers) == kMostPeers) return;
  for (const PeerLevel& peer : peers) {
    if (peer.series != series.id && !peer.slow) ReconcilePeer(group, peer, peers, detector);
  }
}

void Judge::ReconcilePeer(const std::string& group, PeerLevel level,
                          std::span<const PeerLevel> peers, const Detector& detector) {
  constexpr Kind kKind = Kind::kSlowerThanPeers;
  const auto peer = FindBetterPeer(level, peers, detector.better(),
                                   detector.settings().min_change_percent, records_.SeriesCount());
  if (!peer && !level.slow) return;
  const Series series = records_.GetSeries(level.series);
  if (peer) {
    const auto others = static_cast<int>(
        std::ssize(peers) - std::ranges::count(peers, level.series, &PeerLevel::series));
    const RunPlace first = records_.RunsFrom(series, {TimePoint::min()}, 1).at(0).place;
    keeper_.Raise(
        {.kind = kKind,
         .finding = {.series = series,
                     .first_bad = first,
                     .gap = Gap{peer->baseline, level.best, level.best}},
         .fresh = false,
         .describe =
             [&](Finding& finding) { GatherEvidence(records_, peer->series, others, finding); }},
        detector.runs());
  }
  level.slow = peer || keeper_.Clear(kKind, series, detector.runs());
  records_.SaveLevel(group, level);
}

}  // namespace benchwatch
