#pragma once

#include <span>

#include "core/analysis/incidents/series_store.h"
#include "core/model/incident.h"

namespace benchwatch {

// Corrects what the differences of `finding` say about the code, by the hashes of the program, the
// state of the checkout and reruns of the last good commit. `good` and `bad` are the runs on either
// side, oldest first. `is_sharp` says that the trouble surely began with the first bad one.
void WeighCodeEvidence(SeriesStore& series_store, std::span<const PlacedRun> good,
                       std::span<const PlacedRun> bad, bool is_sharp, Finding& finding);

}  // namespace benchwatch
