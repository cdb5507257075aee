#pragma once

#include <string>
#include <vector>

#include "client/gates/run_source.h"
#include "core/compare/canary.h"

namespace benchwatch::client {

// Reads a side such as "env:driver=550.90". Throws InputError.
EnvironmentSide ParseEnvironmentSide(const std::string& name);

// At least the `last` runs of each series that `side` has on the selected machines. Throws Error,
// naming the values that there are, if it has none.
std::vector<Measurement> ReadEnvironmentRuns(RunSource& source, const EnvironmentSide& side,
                                             int last);

// The input for a canary, of which each of `names` is an env: side. The selectors choose among the
// machines that changed, and the control comes from all others.
ComparisonInput ReadCanary(RunSource& source, const std::vector<std::string>& names, int last);

}  // namespace benchwatch::client
