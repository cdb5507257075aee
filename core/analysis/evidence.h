#pragma once

#include "core/analysis/records.h"
#include "core/model/incident.h"

namespace benchwatch {

// Adds to `finding` what its series' runs say: the device, the command, what differs from before
// its first bad run, and whether its peers moved too.
void GatherEvidence(Records& records, IncidentKind kind, Finding& finding);

// The same for a series that is slower than `peer`, which is one of `peers` like it.
void GatherEvidence(Records& records, SeriesId peer, int peers, Finding& finding);

}  // namespace benchwatch
