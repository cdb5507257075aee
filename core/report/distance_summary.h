#pragma once

#include <string>
#include <vector>

#include "core/jobspec/fst_collection.h"
#include "core/model/measurement.h"

namespace benchwatch {

// CSV with a row for each machine that was not skipped: the columns of its table, then the minimum,
// maximum, mean, standard deviation and count of each variant's nanoseconds. Every row has every
// variant; of several GPUs, the first speaks.
std::string DistanceSummary(const std::vector<FstEntry>& machines,
                            const std::vector<Measurement>& results);

}  // namespace benchwatch
