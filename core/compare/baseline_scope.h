#pragma once

#include "core/compare/matching.h"

namespace benchwatch {

// The main branch's history holds more than one fresh run can be expected to have. This removes
// from the reference the results of other machines, and the series that the candidate lacks because
// the main branch has stopped measuring them too. It names both in the contest's notes. Whatever
// the candidate lacks after that is missing.
void NarrowBaseline(ComparisonInput& input);

}  // namespace benchwatch
