#pragma once

#include <string>

#include "core/model/incident.h"

namespace benchwatch {

// Equal for the series of one job on any host and device.
std::string JobKeyOf(const SeriesKey& key);

// Whether some of the time from `first` to `last` is among the runs that `finding` covers.
bool Covers(const Finding& finding, TimePoint first, TimePoint last);

// The end of the runs that it covers; the end of time while it is open.
TimePoint EndOf(const Finding& finding);

// Whether `later` is a new event that dwarfs `earlier`, and so deserves a message of its own.
bool Dwarfs(const Finding& later, const Finding& earlier);

// Whether `later` has a firm explanation that `earlier` lacks.
bool HasNewCause(const Finding& later, const Finding& earlier);

// Whether `finding` probably has the cause of `other`, which is of the same kind.
bool SharesCause(IncidentKind kind, const Finding& finding, const Finding& other);

}  // namespace benchwatch
