#pragma once

#include <optional>
#include <vector>

#include "core/analysis/series_watch.h"
#include "daemon/store/store.h"

namespace benchwatch {

// The watch of a series as of its last stored run, from its checkpoint and the runs since. Nothing
// if there is no checkpoint that fits.
std::optional<SeriesWatch> ResumeWatch(Store& store, const Series& series,
                                       const DetectorSettings& settings);

struct Replay {
  SeriesWatch watch;
  std::vector<Change> changes;
};

// Judges a series again from its first run.
Replay ReplaySeries(Store& store, const Series& series, const DetectorSettings& settings);

}  // namespace benchwatch
