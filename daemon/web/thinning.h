#pragma once

#include <vector>

#include "daemon/store/overview/trace_queries.h"

namespace benchwatch::daemon {

// The places of a thousand or so of `points` that draw the same picture as all of them. Of each
// narrow stretch there remain its highest and its lowest run, its gravest outcome, and its first
// new environment and commit; so do both ends, and the places in `wanted`.
std::vector<RunPlace> Thin(const std::vector<RunPoint>& points, std::vector<RunPlace> wanted);

}  // namespace benchwatch::daemon
