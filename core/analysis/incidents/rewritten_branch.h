#pragma once

// A rebase may keep a loss, and abandon the commit that is blamed for it.

#include <cstdint>
#include <optional>
#include <string>

#include "core/analysis/incidents/series_store.h"
#include "core/model/incident.h"

namespace benchwatch {

// Whether the commit at `position` is that of `run`, or one of its first parents. Nothing if the
// run's facts do not reach that far back.
std::optional<bool> IsInHistoryOf(const RunName& run, const std::string& commit,
                                  std::int64_t position);

// Whether the ends of `change` have been moved to the commits of a rewritten branch.
inline bool WasMovedByRewrite(const Change& change) {
  return change.first_after.time > change.detected_time;
}

// Takes the series' run at `latest` for an open regression. If it shows the loss on a branch that
// no longer has the blamed commit, the finding's change gets ends on that branch. Returns true if
// the finding must stay open whatever the level is now, since older commits of the new branch
// follow the abandoned ones in the series, and are good without being a recovery.
bool FollowRewrittenBranch(SeriesStore& series_store, RunPlace latest, Finding& finding);

}  // namespace benchwatch
