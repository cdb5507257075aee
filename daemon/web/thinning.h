#pragma once

#include <vector>

#include "daemon/store/overview/trace_queries.h"

namespace benchwatch::daemon {

// Picks about a thousand of `points` that draw the same picture as all of them. Each narrow stretch
// keeps its highest and its lowest run, its worst outcome, and its first new environment and
// commit. Both ends are kept too, as are the places in `wanted`.
std::vector<RunPlace> ThinPoints(const std::vector<RunPoint>& points, std::vector<RunPlace> wanted);

}  // namespace benchwatch::daemon
