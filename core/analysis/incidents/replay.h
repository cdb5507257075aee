#pragma once

#include <vector>

#include "core/analysis/detection/rules.h"
#include "core/model/incident.h"
#include "core/model/measurement.h"
#include "core/model/views.h"

namespace benchwatch {

// Runs `measurements` through the daemon's analysis, one at a time and all in memory. A series is
// put in order of time, unless one of its runs has none; different series take turns by time. The
// units of a series must be convertible to that of its first run with samples. No extra runs can be
// requested, but those among `measurements` count as they did in the daemon.
Detection Replay(std::vector<Measurement> measurements, const Rules& rules);

}  // namespace benchwatch
