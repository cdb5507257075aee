#pragma once

#include <span>

#include "core/analysis/detection/rules.h"
#include "daemon/store/store.h"

namespace benchwatch::daemon {

// The highest severity of `findings`, which are some of those of `incident`. Each has the one that
// the rules give it, or else the one that the incident would have without rules.
Severity SeverityUnderRules(Store& store, const Rules& rules, const Incident& incident,
                            std::span<const Finding> findings);

}  // namespace benchwatch::daemon
