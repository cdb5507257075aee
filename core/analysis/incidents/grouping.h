#pragma once

#include <string>

#include "core/model/incident.h"

namespace benchwatch {

// Equal for the series of one job on any host and device.
std::string JobKeyOf(const SeriesKey& key);

// Whether some of the time from `first` to `last` is among the runs that `finding` covers.
bool Covers(const Finding& finding, TimePoint first, TimePoint last);

// The time of the last run that `finding` covers, or the latest possible time if it goes on.
TimePoint EndOf(const Finding& finding);

// Whether `later` is a new and much larger loss than `earlier`, which needs its own incident.
bool IsMuchLarger(const Finding& later, const Finding& earlier);

// Whether `later` has a firm explanation that `earlier` lacks.
bool HasNewCause(const Finding& later, const Finding& earlier);

// Whether `finding` probably has the cause of `other`, which is of the same kind.
bool SharesCause(IncidentKind kind, const Finding& finding, const Finding& other);

}  // namespace benchwatch
