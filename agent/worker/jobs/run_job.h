#pragma once

#include <functional>

#include "agent/worker/devices/backend.h"
#include "core/jobspec/job.h"

namespace benchwatch {

// Measures `job`, and reports each of its BlankResults, filled in. Throws Error if the device
// fails.
void RunJob(const Job& job, const Device& device, Queue& queue,
            const std::function<void(const Measurement&)>& report);

// Each kind of job fills in its result with one of these.
void Measure(const TransferSpec& spec, Queue& queue, Measurement& result);
void Measure(const GemmSpec& spec, Queue& queue, Measurement& result);

}  // namespace benchwatch
