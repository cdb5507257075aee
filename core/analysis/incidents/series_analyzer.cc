#include "core/analysis/incidents/series_analyzer.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/analysis/incidents/differences.h"
#include "core/analysis/incidents/evidence.h"
#include "core/analysis/incidents/grouping.h"
#include "core/analysis/incidents/rewritten_branch.h"
#include "core/base/text.h"

namespace benchwatch {
namespace {

using Kind = IncidentKind;

// A regression of one lone series is announced at this many standard errors.
constexpr double kStrengthForOne = 6;
// One that extra runs have not confirmed is announced anyway once it has lasted this much longer.
constexpr int kMostRunsUnconfirmed = 8;
// The evidence is gathered anew for this many runs, while peers catch up.
constexpr int kFreshRuns = 6;

// With normal tails, this keeps the rate of false alerts for a whole fleet at that of one series.
double StrengthNeeded(std::int64_t series_count) {
  return std::sqrt(kStrengthForOne * kStrengthForOne +
                   2 * std::log(static_cast<double>(series_count)));
}

SubjectState SubjectStateOf(const SeriesState& state) {
  const bool is_fresh_and_ok = !state.latest_is_history() && state.outcome() == Outcome::kOk;
  return {state.age(), state.latest().value_or(RunPlace()).time,
          is_fresh_and_ok ? state.levels().latest() : std::nullopt};
}

std::int64_t RunsSinceFound(const BaselineTracker& levels) {
  return levels.detector().runs() - 1 - levels.regression()->found_at;
}

// Returns nothing while extra runs are awaited.
std::optional<Confirmation> ConfirmationOf(const BaselineTracker& levels, ExtraRuns extra_runs) {
  const Regression& regression = *levels.regression();
  if (regression.confirmed_by > 0) return Confirmation::kConfirmed;
  if (regression.slow_share) return Confirmation::kNotNeeded;
  if (!regression.contradicted) {
    if (extra_runs == ExtraRuns::kUnwanted) return Confirmation::kNotNeeded;
    if (extra_runs == ExtraRuns::kNoAgent) return Confirmation::kNoAgent;
  }
  if (extra_runs != ExtraRuns::kOverdue && RunsSinceFound(levels) < kMostRunsUnconfirmed) {
    return std::nullopt;
  }
  return regression.contradicted ? Confirmation::kContradicted : Confirmation::kAgentBusy;
}

bool IsRecovering(const BaselineTracker& levels) {
  const Regression& regression = *levels.regression();
  if (regression.slow_share) return false;  // A normal run is part of an intermittent loss.
  const double latest = *levels.latest();
  return std::abs(latest - regression.expected) < std::abs(latest - regression.level);
}

std::string DetailOf(const Regression& regression) {
  if (!regression.slow_share) return "";
  const double percent = std::clamp(10 * std::round(10 * *regression.slow_share), 10.0, 90.0);
  return fmt::format("it is intermittent: about {:.0f}% of the runs are this slow", percent);
}

RunName NameAt(SeriesStore& series_store, const Series& series, RunPlace place) {
  const std::vector<PlacedRun> runs = series_store.RunsUpTo(series, place, 1);
  return runs.empty() ? RunName() : NameOf(runs.back());
}

// The first wrong run's detail, and why the ok runs since then have not closed its finding.
std::string DetailAfterPartialRun(SeriesStore& series_store, const Series& series,
                                  const FailureStreak& streak) {
  const std::vector<PlacedRun> first = series_store.RunsFrom(series, streak.first_bad, 1);
  return fmt::format(
      "{}\nlater runs were ok but tested less of the device; only ok runs that test at least {}% "
      "of it count, and three of those close this\nto make one, run the job by hand on the idle "
      "machine with --json, and pass its output to `benchwatch submit -`",
      first.empty() ? "" : first.front().measurement.detail,
      100.0 * streak.needed_coverage / kFullCoverage);
}

// Returns whether a regression must stay open whatever the level is now.
bool FollowRewrites(SeriesStore& series_store, IncidentStore& incident_store, const Series& series,
                    RunPlace latest) {
  bool stays_open = false;
  for (IncidentFinding& entry : incident_store.FindingsOf(series, Kind::kRegression)) {
    if (HasEnded(entry.finding) || entry.finding.calm_since) continue;
    const std::optional<Change> before = entry.finding.change;
    stays_open = FollowRewrittenBranch(series_store, latest, entry.finding) || stays_open;
    if (entry.finding.change != before) incident_store.Save(entry);
  }
  return stays_open;
}

}  // namespace

void SeriesAnalyzer::Follow(const Series& series, AnalyzedSeries& analyzed, const Point& point) {
  SeriesState& state = analyzed.state;
  const LevelUpdate update = state.Add(
      point, [&](RunPlace last, int most) { return series_store_.RunsUpTo(series, last, most); });
  if (update.withdrawn) series_store_.WithdrawChange(series, *update.withdrawn);
  if (update.change) series_store_.SaveChange(series, *update.change);

  if (!point.excluded && state.is_live()) {
    if (!analyzed.has_no_findings || state.HasProblem()) Reconcile(series, analyzed);
    if (point.outcome == Outcome::kOk && !point.confirmation &&
        state.levels().detector().settings().notify_counters) {
      CheckCounters(series, state);
    }
  }
  if (point.decisions != Decisions()) Decide(series, analyzed, point.decisions);
}

void SeriesAnalyzer::Decide(const Series& series, AnalyzedSeries& analyzed, Decisions decisions) {
  analyzed.state.Decide(decisions);
  const auto close = [&](Kind kind, Decision acceptance) {
    if (!decisions.Has(acceptance) && !decisions.Has(Decision::kRetire)) return;
    tracker_.Clear(kind, series, SubjectStateOf(analyzed.state),
                   decisions.Has(acceptance) ? Closure::kAccepted : Closure::kRetired);
  };
  close(Kind::kRegression, Decision::kAcceptLevel);
  close(Kind::kWrongAnswer, Decision::kAcceptOutcomes);
  close(Kind::kFailingJob, Decision::kAcceptOutcomes);
  close(Kind::kCounterChange, Decision::kAcceptCounters);
  Reconcile(series, analyzed);
}

void SeriesAnalyzer::Reconcile(const Series& series, AnalyzedSeries& analyzed) {
  const SeriesState& state = analyzed.state;
  analyzed.has_no_findings = false;
  if (!state.is_live()) {
    if (!reanalysis_) series_store_.Confirm(series, std::nullopt);
    return;
  }
  const bool regressed = ReconcileRegression(series, state);
  const bool wrong =
      ReconcileStreak(Kind::kWrongAnswer, series, state, state.outcomes().wrong_answers());
  const bool failing =
      ReconcileStreak(Kind::kFailingJob, series, state, state.outcomes().failures());
  analyzed.has_no_findings = !regressed && !wrong && !failing && !state.HasProblem();
}

bool SeriesAnalyzer::ReconcileRegression(const Series& series, const SeriesState& state) {
  const BaselineTracker& levels = state.levels();
  const auto& suspicion = levels.suspicion();
  const ExtraRuns extra_runs =
      reanalysis_ ? ExtraRunsInReanalysis(series, state)
                  : series_store_.Confirm(
                        series, suspicion ? std::optional(suspicion->place()) : std::nullopt);
  const bool stays_open = FollowRewrites(series_store_, incident_store_, series, *state.latest());
  if (!levels.regression())
    return stays_open || tracker_.Clear(Kind::kRegression, series, SubjectStateOf(state));

  // A finding on record was opened on facts that are not stored: the size of the fleet at the time,
  // and how long extra runs had been awaited. A late run must not make it depend on those again.
  const Finding* const known = FindOnRecord(state);
  std::optional<Confirmation> confirmation = ConfirmationOf(levels, extra_runs);
  if (!confirmation && known != nullptr && known->confirmation != Confirmation::kConfirmed) {
    confirmation = known->confirmation;
  }
  const double needed = StrengthNeeded(known != nullptr ? 1 : series_store_.SeriesCount());

  const Regression& regression = *levels.regression();
  const Shift& shift = regression.shift;
  const bool is_fresh = levels.detector().runs() - shift.detected_at <= kFreshRuns;
  tracker_.Report(
      {.finding = Finding{.series = series,
                          .first_bad = regression.first_bad,
                          .gap = Gap{regression.expected, regression.level, regression.level},
                          .detail = DetailOf(regression),
                          .confirmation = confirmation.value_or(Confirmation::kNotNeeded),
                          .extra_runs = regression.confirmed_by,
                          .recovering = IsRecovering(levels)},
       .convincing = confirmation && levels.Strength() >= needed,
       .describe =
           [&](Finding& finding) {
             finding.change = Change{shift, NameAt(series_store_, series, shift.last_before),
                                     NameAt(series_store_, series, shift.first_after)};
             finding.evidence_until = *state.latest();
             GatherEvidence(series_store_, Kind::kRegression, finding);
           },
       // A step that began after the finding's own had been seen is another event.
       .replaces =
           [&](const Finding& open) {
             return is_fresh && open.change && shift.index <= open.change->detected_at;
           },
       .is_undone =
           [&](const Difference& difference) {
             return difference.source == Difference::Source::kEnvironment &&
                    ShowsOldValue(
                        series_store_.RunsUpTo(series, *state.latest(), 1).at(0).measurement,
                        difference);
           }},
      SubjectStateOf(state));
  return true;
}

// The stored runs show whether extra runs came: they would be the next ones.
ExtraRuns SeriesAnalyzer::ExtraRunsInReanalysis(const Series& series, const SeriesState& state) {
  const BaselineTracker& levels = state.levels();
  if (!levels.regression()) return ExtraRuns::kUnwanted;
  const ExtraRuns usual = series_store_.ExtraRunsOf(series);
  if (!levels.suspicion() || RunsSinceFound(levels) >= kMostRunsUnconfirmed) return usual;
  const std::vector<PlacedRun> runs = series_store_.RunsFrom(series, *state.latest(), 2);
  // The runs after a backfill were measured before it, and extra runs are those of the head.
  if (runs.size() < 2 || IsBackfill(runs.front().placement)) return usual;
  if (runs.back().measurement.confirmation) return ExtraRuns::kComing;
  return usual == ExtraRuns::kComing ? ExtraRuns::kOverdue : usual;
}

const Finding* SeriesAnalyzer::FindOnRecord(const SeriesState& state) const {
  if (!reanalysis_) return nullptr;
  for (const auto& [incident, kind, finding] : reanalysis_->on_record) {
    if (kind == Kind::kRegression && finding.closure != Closure::kWithdrawn &&
        Covers(finding, state.levels().regression()->first_bad.time, state.latest()->time)) {
      return &finding;
    }
  }
  return nullptr;
}

bool SeriesAnalyzer::ReconcileStreak(Kind kind, const Series& series, const SeriesState& state,
                                     const std::optional<FailureStreak>& streak) {
  if (!streak) return tracker_.Clear(kind, series, SubjectStateOf(state));
  const FailureCounter& outcomes = state.outcomes();
  tracker_.Report(
      {.kind = kind,
       .finding = Finding{.series = series,
                          .first_bad = streak->first_bad,
                          .run_spacing = streak->run_spacing,
                          .detail = streak->has_partial_run
                                        ? DetailAfterPartialRun(series_store_, series, *streak)
                                        : "",
                          .evidence_until = *state.latest(),
                          .recovering = kind == Kind::kWrongAnswer
                                            ? outcomes.recovering_from_wrong_answers()
                                            : outcomes.recovering()},
       .describe = [&](Finding& finding) { GatherEvidence(series_store_, kind, finding); }},
      SubjectStateOf(state));
  return true;
}

void SeriesAnalyzer::CheckCounters(const Series& series, const SeriesState& state) {
  constexpr Kind kKind = Kind::kCounterChange;
  const std::vector<PlacedRun> runs = series_store_.RunsUpTo(series, *state.latest(), 2);
  const NumberMap& counters = runs.back().measurement.counters;
  // While a finding is open, the run before it is what counts.
  PlacedRun reference = runs.front();
  RunPlace first_bad = runs.back().place;
  for (const IncidentFinding& entry : incident_store_.FindingsOf(series, kKind)) {
    if (entry.finding.closed || entry.finding.calm_since) continue;
    first_bad = entry.finding.first_bad;
    const std::vector<PlacedRun> earlier = series_store_.RunsUpTo(series, first_bad, 2);
    if (!earlier.empty()) reference = earlier.front();
  }
  std::vector<std::string> lines;
  for (const CounterChange& change : CompareCounters(reference.measurement.counters, counters)) {
    lines.push_back(fmt::format("{} {} -> {}", change.name, change.before, change.after));
  }
  if (lines.empty()) {
    tracker_.Clear(kKind, series, SubjectStateOf(state));
    return;
  }
  tracker_.Report(
      {.kind = kKind,
       .finding = Finding{.series = series,
                          .first_bad = first_bad,
                          .detail = Join(lines, ", "),
                          .evidence_until = *state.latest()},
       .describe = [&](Finding& finding) { GatherEvidence(series_store_, kKind, finding); }},
      SubjectStateOf(state));
}

}  // namespace benchwatch
