#pragma once

#include "core/compare/matching.h"

namespace benchwatch {

// Removes from the reference what a fresh run cannot be expected to have: the results of other
// machines, and the series that the candidate lacks and the main branch no longer runs or has never
// run successfully. The notes of `input` name them. Whatever else the candidate lacks is missing.
void NarrowBaseline(ComparisonInput& input);

}  // namespace benchwatch
