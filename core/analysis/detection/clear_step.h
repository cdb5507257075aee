#pragma once

#include <cmath>
#include <optional>
#include <vector>

#include "core/analysis/detection/run_window.h"
#include "core/analysis/detection/settings.h"

namespace benchwatch {

// The fewest runs that can show a step.
inline constexpr int kQuickRuns = 3;
// A step needs this many runs before it.
inline constexpr int kFewestBeforeStep = 4;

// A step that stands so far out of the noise that the last three to six runs show it.
struct ClearStep {
  int split = 0;  // The position of its first run.
  // The positions of runs that fall short of the new level, and would distort its median.
  std::vector<int> outliers;
};

// Looks for a clear step at the end of `window`, away from the level that begins at position
// `start`. `scatter` is the widest interquartile range among the samples of the last kQuickRuns
// runs, and is infinite if one of them has too few samples.
std::optional<ClearStep> FindClearStep(const RunWindow& window, int start, double scatter,
                                       Direction worse, const DetectorSettings& settings);

// The smallest loss that the next kQuickRuns runs would show, on the scale of `window`.
// Returns nothing while the window has too few runs.
std::optional<double> SmallestQuickLoss(const RunWindow& window, Direction worse, bool has_samples,
                                        const DetectorSettings& settings);

// Whether two levels differ by at least the smallest change that `settings` asks for.
bool IsWorthReporting(double before, double after, const DetectorSettings& settings);

inline bool IsNearer(double value, double near, double far) {
  return std::abs(value - near) < std::abs(value - far);
}

}  // namespace benchwatch
