#pragma once

#include <functional>
#include <optional>
#include <string>

#include "agent/worker/devices/backend.h"
#include "core/model/measurement.h"

namespace benchwatch {

// The steps of one iteration. Only `work` is timed.
struct Iteration {
  std::function<void()> spoil_output;  // So that work which does nothing cannot pass.
  std::function<void()> work;
  std::function<std::optional<std::string>()> find_fault;
  std::function<double(double micros)> to_sample;
};

// Fills in the samples of `result`; or, if any output is wrong or the device cannot be timed, its
// outcome and detail instead.
//
// Timings are gated: the device is held busy while an iteration is queued, so that the host's delay
// in launching it stays out of the timed window.
void TakeSamples(Queue& queue, const Sampling& sampling, const Iteration& iteration,
                 Measurement& result);

}  // namespace benchwatch
