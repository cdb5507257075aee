#pragma once

#include <vector>

#include "core/jobspec/job.h"

namespace benchwatch {

// Runs a `command` job. Gives the results that were read, and last that of the job's step, which
// is `failed` if anything went wrong. It changes this process's folder and environment, so the
// process should do nothing else.
std::vector<Measurement> MeasureCommand(const Job& job, const Site& site);

}  // namespace benchwatch
