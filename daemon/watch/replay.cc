#include "daemon/watch/replay.h"

namespace benchwatch {

std::optional<SeriesWatch> ResumeWatch(Store& store, const Series& series,
                                       const DetectorSettings& settings) {
  auto watch = SeriesWatch::Restore(store.series().Checkpoint(series.id), series.better, settings);
  if (watch) {
    store.runs().ForEachPoint(series.id, watch->latest(),
                              [&watch](const Point& point) { watch->Add(point); });
  }
  return watch;
}

Replay ReplaySeries(Store& store, const Series& series, const DetectorSettings& settings) {
  Replay replay{.watch = SeriesWatch(series.better, settings)};
  store.runs().ForEachPoint(series.id, std::nullopt, [&replay](const Point& point) {
    if (const auto change = replay.watch.Add(point)) replay.changes.push_back(*change);
  });
  return replay;
}

}  // namespace benchwatch
