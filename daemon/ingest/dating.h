#pragma once

// The time under which a result is stored, where its own is missing or cannot be right.

#include <optional>

#include "daemon/incidents/series_state_cache.h"
#include "daemon/ingest/batch.h"

namespace benchwatch::daemon {

// Why a submitted or imported result is too far in the future to be stored, if it is.
std::optional<Problem> FindTimeFault(const Batch& batch, const Measurement& measurement,
                                     TimePoint now);

// The time to store in place of the measurement's own, if any. `state` is that of its series.
std::optional<TimePoint> ChooseTime(WriteTransaction& transaction, const Batch& batch,
                                    const Series& series, const SeriesState& state,
                                    const Measurement& measurement);

// Moves the runs of `series` that are dated in the future to where they arrived, and judges it
// again. Returns how many those were.
std::int64_t RedateFutureRuns(WriteTransaction& transaction, SeriesStateCache& states,
                              const Series& series);

// Does the same by itself where there is no doubt: the series has only a few runs in the future,
// they are far ahead, and the time of the fresh `measurement` shows that our own clock is right.
void RepairFutureRuns(WriteTransaction& transaction, SeriesStateCache& states, const Batch& batch,
                      const Series& series, const Measurement& measurement);

// Imported history without times was dated by its arrival. If the fresh `measurement` is from
// before that, this moves such history to just before it, so that it cannot pass for the latest
// state.
void KeepUndatedHistoryFirst(WriteTransaction& transaction, SeriesStateCache& states,
                             const Batch& batch, const Series& series,
                             const Measurement& measurement);

}  // namespace benchwatch::daemon
