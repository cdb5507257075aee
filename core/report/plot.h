#pragma once

#include <string>

#include "core/model/views.h"

namespace benchwatch {

// The medians of a series' runs, left to right, in UTF-8 lines of at most `columns` characters.
// Where runs share a column, all are drawn, so that no spike is hidden. Marks under the axis show
// changes and runs that were not ok. Empty if there is no ok run.
std::string Plot(const SeriesHistory& history, int columns);

}  // namespace benchwatch
