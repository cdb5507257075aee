#pragma once

#include "core/analysis/series_watch.h"
#include "core/model/incident.h"

namespace benchwatch {

// Whether `trouble` in the series `key` probably has the cause of the open `incident`: it is of
// the same kind, on the same host and branch, and began within a few runs of it. The incident's
// findings are not looked at.
bool SharesCause(const Incident& incident, IncidentKind kind, const SeriesKey& key,
                 const Trouble& trouble);

}  // namespace benchwatch
