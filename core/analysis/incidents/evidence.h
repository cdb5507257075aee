#pragma once

#include <span>

#include "core/analysis/incidents/series_store.h"
#include "core/model/incident.h"

namespace benchwatch {

// Adds to `finding` what the runs up to its `evidence_until` say: the device, the command, what
// differs from before its first bad run, and whether its peers moved too. Calling it again changes
// nothing, unless runs from before that place have arrived since.
void GatherEvidence(SeriesStore& series_store, IncidentKind kind, Finding& finding);

// Does the same for a series that is slower than `others`, whose median is `middle`.
void GatherEvidence(SeriesStore& series_store, const PeerLevel& middle,
                    std::span<const PeerLevel> others, Finding& finding);

}  // namespace benchwatch
