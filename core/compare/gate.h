#pragma once

// Whether a comparison lets a change pass.

#include "core/compare/comparison.h"

namespace benchwatch {

// Whether it is a regression or a wrong result.
bool IsFault(const Comparison& comparison);

// A finding for a regression or a wrong result, and for something missing if the settings say so.
// Otherwise there is no verdict if a run broke, an input could not be read, nothing was judged, or
// something that could not be judged looks much worse.
ExitStatus StatusOf(const ComparisonReport& report);

// Whether everything on every side was judged. Only then may a report give a plain all-clear.
bool IsComplete(const ComparisonReport& report);

}  // namespace benchwatch
