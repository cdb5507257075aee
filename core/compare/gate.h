#pragma once

// Whether a comparison lets a change pass.

#include "core/compare/comparison.h"

namespace benchwatch {

// Whether the verdict is a regression or a wrong result.
bool IsFault(const Comparison& comparison);

// Whether a counter has risen that the settings do not allow to.
bool HasFailingCounter(const Comparison& comparison);

// The counters that the settings watch but that could not be compared: no benchmark has them on
// both sides, or a candidate has stopped reporting them.
std::vector<std::string> UncheckedCounters(const ComparisonReport& report);

// Returns kFinding for a regression or a wrong result, and for a counter's rise or something
// missing if the settings say so. Otherwise returns kNoVerdict if a run failed, an input could not
// be read, nothing was judged, a loss or a counter is in doubt, or something unjudged looks much
// worse.
ExitStatus StatusOf(const ComparisonReport& report);

// Whether everything on every side was judged. Only then may a report give a plain all-clear.
bool IsComplete(const ComparisonReport& report);

}  // namespace benchwatch
