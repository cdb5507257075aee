#pragma once

#include "daemon/store/overview/trace_queries.h"
#include "daemon/web/pages.h"

namespace benchwatch::daemon {

// Adds to the values of a series' page those for branch.html and counters.html. `history` needs
// only its latest run.
void AddCommitSections(const PageContext& context, const SeriesHistory& history,
                       const RunRange& stretch, Json& values);

}  // namespace benchwatch::daemon
