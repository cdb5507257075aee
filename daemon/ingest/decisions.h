#pragma once

#include "daemon/incidents/series_state_cache.h"

namespace benchwatch::daemon {

// Carries out what a person has decided, and keeps it. Returns it with its id, time and effect.
// Throws InputError if it cannot be done.
Action ApplyAction(WriteTransaction& transaction, SeriesStateCache& states, Action action);

// An exported run may carry what a person decided about another store. This records an action for
// each announced incident of `series` that the run accepts, so that its end has a stated reason.
void RecordCarriedDecisions(WriteTransaction& transaction, const Series& series, const Point& run);

// Takes the series of a host's card out of service, or with an empty `device` all of the host's,
// and closes their findings. Returns how many series those were.
std::int64_t RetireDevice(WriteTransaction& transaction, SeriesStateCache& states,
                          const std::string& host, const std::string& device);

}  // namespace benchwatch::daemon
