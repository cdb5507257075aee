#pragma once

// Whether a comparison lets a change pass.

#include "core/compare/comparison.h"

namespace benchwatch {

// Whether the verdict is a regression or a wrong result.
bool IsFault(const Comparison& comparison);

// Returns kFinding for a regression or a wrong result, and for something missing if the settings
// say so. Otherwise returns kNoVerdict if a run failed, an input could not be read, nothing was
// judged, or something unjudged looks much worse.
ExitStatus StatusOf(const ComparisonReport& report);

// Whether everything on every side was judged. Only then may a report give a plain all-clear.
bool IsComplete(const ComparisonReport& report);

}  // namespace benchwatch
