#pragma once

#include <optional>

#include "core/analysis/detection/run_window.h"
#include "core/analysis/detection/settings.h"
#include "core/analysis/detection/start_search.h"

namespace benchwatch {

// Tests for steps that take more than a few runs to show. Each looks for a step away from the level
// that begins at position `start` of `window`, and gives the position of the step's first run.

// A step at the start that `search` favours.
std::optional<int> FindLastingStep(const RunWindow& window, int start, const StartSearch& search,
                                   const DetectorSettings& settings);

// A step that most of the latest runs show, while the others are still at the old level. The search
// misses it, because it soon takes the two levels for noise.
std::optional<int> FindMixedStep(const RunWindow& window, int start,
                                 const DetectorSettings& settings);

// The position after `start` from which runs nearer to `after` outnumber runs nearer to `before` by
// most. It is the end of the window if there is none. The levels are on the scale of `window`.
int FindOnset(const RunWindow& window, int start, double before, double after);

}  // namespace benchwatch
