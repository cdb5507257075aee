#include "daemon/ingest/dating.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/time_text.h"

namespace benchwatch::daemon {
namespace {

// A local time that was taken for UTC is less far ahead than this.
constexpr Duration kFarAhead = std::chrono::hours(24);
// More runs than this in the future may be a real history, seen from a clock that is behind.
constexpr int kMostRepaired = 16;

// A wrong clock does harm only by upsetting a series' order, so this also holds when the clock that
// is wrong is ours.
std::optional<TimePoint> ChooseForAgent(WriteTransaction& transaction, const IncomingRun& run) {
  if (!run.measurement.time) return transaction.now;
  if (!run.batch.clock_lead) return std::nullopt;
  const TimePoint time = *run.measurement.time;
  const Duration lead = *run.batch.clock_lead;
  const TimePoint last = run.state.latest().value_or(kEarliestPlace).time;
  const TimePoint horizon = transaction.now + kClockTolerance;
  const bool leaps_ahead = time > horizon && last <= horizon;
  // An agent sends in order, so its clock was wrong when it made this one, if it is not now.
  const bool falls_behind =
      time < last &&
      (lead < -kClockTolerance || (time + kClockTolerance < last && last <= horizon &&
                                   !transaction.store.runs().AgentJob(run.series.id).empty()));
  if (!leaps_ahead && !falls_behind) return std::nullopt;
  return std::max(last, std::min(time - lead, transaction.now));
}

bool ConfirmsOurClock(const Batch& batch, const Measurement& measurement, TimePoint now) {
  if (batch.origin == Origin::kAgent) {
    return batch.clock_lead && std::chrono::abs(*batch.clock_lead) <= kClockTolerance;
  }
  return batch.origin == Origin::kSubmitted && measurement.time &&
         std::chrono::abs(*measurement.time - now) <= kFarAhead;
}

std::int64_t RedateAfter(WriteTransaction& transaction, SeriesStateCache& states,
                         const Series& series, TimePoint horizon) {
  const ChangedRuns changed =
      transaction.store.runs().RedateAfter(series.id, horizon, transaction.now);
  if (changed.count > 0) states.Rearrange(transaction, series, changed.first);
  return changed.count;
}

}  // namespace

std::optional<Problem> FindTimeFault(const Batch& batch, const Measurement& measurement,
                                     TimePoint now) {
  // An export must import even if its store held such a run, and its lines all set `history`.
  if (batch.origin == Origin::kAgent || measurement.excluded || measurement.history.has_value() ||
      measurement.time <= now + kFarAhead) {
    return std::nullopt;
  }
  return Problem{
      fmt::format(
          "this run is dated {} UTC, which is in the future; the daemon's clock says {} UTC",
          FormatSeconds(*measurement.time), FormatSeconds(now)),
      "correct the time, or the clock that is wrong; a run without a time gets that of its "
      "arrival"};
}

std::optional<TimePoint> ChooseTime(WriteTransaction& transaction, const IncomingRun& run) {
  const auto& [measurement, batch, series, state] = run;
  if (batch.origin == Origin::kAgent) return ChooseForAgent(transaction, run);
  if (measurement.time) {
    const bool is_ahead =
        measurement.time > transaction.now + kClockTolerance && !measurement.excluded;
    if (!is_ahead) return std::nullopt;
    // Earlier runs of the same sender may be a little ahead, and this one must not precede them.
    return std::clamp(state.latest().value_or(RunPlace()).time, transaction.now,
                      transaction.now + kClockTolerance);
  }
  // Old history of unknown age must not pass for the series' latest state.
  const bool is_history = measurement.history.value_or(batch.origin == Origin::kImported);
  return is_history && state.live_since() ? *state.live_since() - Duration(1) : transaction.now;
}

std::int64_t RedateFutureRuns(WriteTransaction& transaction, SeriesStateCache& states,
                              const Series& series) {
  return RedateAfter(transaction, states, series, transaction.now + kClockTolerance);
}

void RepairFutureRuns(WriteTransaction& transaction, SeriesStateCache& states,
                      const IncomingRun& run) {
  const auto& [measurement, batch, series, state] = run;
  const TimePoint horizon = transaction.now + kFarAhead;
  // In the order of commits, a run from the future need not be the last.
  const bool may_have_any =
      state.latest() && (state.latest()->time > horizon || measurement.commit_facts);
  if (!may_have_any || !ConfirmsOurClock(batch, measurement, transaction.now)) return;
  const std::int64_t count =
      transaction.store.runs().CountAfter(series.id, horizon, kMostRepaired + 1);
  if (count == 0 || count > kMostRepaired) return;
  transaction.store.actions().Add({.kind = ActionKind::kRedate,
                                   .time = transaction.now,
                                   .who = std::string(kDaemonsName),
                                   .why = "a fresh result came with an earlier time",
                                   .filter = {.id = series.id},
                                   .affected = RedateAfter(transaction, states, series, horizon)});
}

void KeepUndatedHistoryFirst(WriteTransaction& transaction, SeriesStateCache& states,
                             const IncomingRun& run) {
  const auto& [measurement, batch, series, state] = run;
  if (batch.origin == Origin::kImported || !measurement.time) return;
  if (measurement.time >= state.history_until()) return;
  const TimePoint before = *measurement.time - Duration(1);
  if (transaction.store.runs().RedateUndatedHistory(series.id, before)) {
    states.Rearrange(transaction, series, {before});
  }
}

}  // namespace benchwatch::daemon
