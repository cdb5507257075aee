#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "jobs/common/sampling.h"
#include "jobs/device/backend.h"

namespace benchwatch::jobs {

// Work that has its own timing, and runs at the same time as the other lanes of its workload.
struct Lane {
  std::function<void(int thread)> work;
  Queue* queue = nullptr;  // Where `work` goes, if it is not done at once.
  std::string backend;     // Queues of one backend share a gate.
  bool gated = false;      // Timed by its queue; otherwise by the host's clock, on its own threads.
  int threads = 1;
  std::vector<int> cpus;  // For those threads. Empty: wherever the caller may run.
};

// What one iteration does. Only the lanes are timed.
struct Workload {
  std::vector<Lane> lanes;
  // Overwrites the output with wrong values, so that work which does nothing cannot pass.
  std::function<void()> poison_output;
  std::function<std::optional<std::string>()> find_fault;  // Says what is wrong with the output.
  // Takes the microseconds that each lane needed for one repeat.
  std::function<void(const std::vector<double>&)> record;
};

struct SamplingOutcome {
  Outcome outcome = Outcome::kOk;
  std::string detail;

  // A result whose outcome is not ok loses its samples.
  void ApplyTo(Measurement& result) const;
};

// Records the iterations of `trial`, until `sampling` is satisfied or an output is wrong.
//
// Device timings are gated: the device is held busy while an iteration is queued, so that the
// host's delay in launching it stays out of the timed window. If the gate opens too soon, the
// iteration is dropped and the gate made longer.
SamplingOutcome TakeSamples(const Workload& workload, const Sampling& sampling);

// Does each lane's work once, ungated, and waits for it.
void RunUntimed(const Workload& workload);

}  // namespace benchwatch::jobs
