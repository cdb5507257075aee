#pragma once

#include <functional>

#include "core/jobspec/gpu_visibility.h"

namespace benchwatch::worker {

// Runs a `command` job whose program can see the GPUs in `visible`. Gives `report` the results that
// were read, and last that of the job's step, which is `failed` if anything went wrong. It changes
// this process's folder and environment, so the process should do nothing else.
void MeasureCommand(const Job& job, const Site& site, const VisibleGpus& visible,
                    const std::function<void(const Measurement&, bool is_last)>& report);

}  // namespace benchwatch::worker
