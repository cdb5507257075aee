#include "daemon/watch/watch_cache.h"

namespace benchwatch {
namespace {

// At most this many runs are replayed when a series is first used after a restart.
constexpr int kPointsBetweenCheckpoints = 16;
constexpr std::size_t kMostEntries = 250'000;

std::optional<SeriesWatch> Restore(Store& store, const Series& series, const Rules& rules) {
  return SeriesWatch::Restore(store.series().Checkpoint(series.id), series.better,
                              rules.For(series));
}

// Returns the number of runs that it added.
int CatchUp(Store& store, const Series& series, SeriesWatch& watch) {
  const Lookback lookback = [&](RunPlace last, int most) {
    return store.runs().UpTo(series, last, most);
  };
  int added = 0;
  store.runs().ForEachPoint(series.id, watch.latest(), [&](const Point& point) {
    watch.Add(point, lookback);
    ++added;
  });
  return added;
}

}  // namespace

SeriesWatch ReadWatch(Store& store, const Series& series, const Rules& rules) {
  SeriesWatch watch =
      Restore(store, series, rules).value_or(SeriesWatch(series.better, rules.For(series)));
  CatchUp(store, series, watch);
  return watch;
}

Watched& WatchCache::Get(Pass& pass, const Series& series) {
  if (const auto found = entries_.find(series.id); found != entries_.end()) {
    return found->second.watched;
  }
  std::optional<SeriesWatch> watch = Restore(pass.store, series, pass.settings.rules);
  if (!watch) return Rebuild(pass, series);
  const int added = CatchUp(pass.store, series, *watch);
  return entries_.emplace(series.id, Entry{{*watch}, added}).first->second.watched;
}

void WatchCache::Advanced(Pass& pass, const Series& series) {
  Entry& entry = entries_.at(series.id);
  const bool is_due = ++entry.unsaved_points >= kPointsBetweenCheckpoints;
  const bool is_young = entry.watched.watch.levels().detector().runs() < kPointsBetweenCheckpoints;
  pass.store.series().SaveStanding(series.id, entry.watched.watch, is_due || is_young);
  if (!is_due) return;
  pass.store.series().SaveCheckpoint(series.id, entry.watched.watch.Checkpoint());
  entry.unsaved_points = 0;
}

void WatchCache::Shrink() {
  while (entries_.size() > kMostEntries) entries_.erase(entries_.begin());
}

Watched& WatchCache::Rebuild(Pass& pass, const Series& series) {
  SeriesWatch watch(series.better, pass.settings.rules.For(series));
  pass.store.changes().WithdrawAll(series.id);
  pass.store.runs().ForEachPoint(
      series.id, std::nullopt, [&](const Point& point) { pass.judge.Learn(series, watch, point); });
  if (watch.latest()) {
    pass.store.series().SaveCheckpoint(series.id, watch.Checkpoint());
    pass.store.series().SaveStanding(series.id, watch, /*renew_noise=*/true);
  }
  return entries_.insert_or_assign(series.id, Entry{{watch}}).first->second.watched;
}

}  // namespace benchwatch
