#pragma once

#include <string>

#include "core/model/views.h"

namespace benchwatch {

// For each counter of a series that changed, a chart by commit within `columns`; then a table of
// the changes, and a line with the counters that did not change. Empty if the series has no
// counters.
std::string RenderCounters(const SeriesHistory& history, int columns);

}  // namespace benchwatch
