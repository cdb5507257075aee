#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/jobspec/sampling.h"
#include "worker/devices/backend.h"

namespace benchwatch::worker {

// Work that is timed by itself, while any other lanes run too.
struct Lane {
  std::function<void(int thread)> work;
  Queue* queue = nullptr;  // Where `work` goes, if it is not done at once.
  std::string backend;     // Queues of one backend share a gate.
  bool gated = false;      // Timed by its queue; otherwise by the host's clock, on its own threads.
  int threads = 1;
  std::vector<int> cpus;  // For those threads. Empty: wherever the caller may run.
};

// What one iteration does. Only the lanes are timed.
struct Trial {
  std::vector<Lane> lanes;
  std::function<void()> spoil_output;  // So that work which does nothing cannot pass.
  std::function<std::optional<std::string>()> find_fault;
  std::function<void(const std::vector<double>&)>
      record;  // Each lane's microseconds for one repeat.
};

struct Verdict {
  Outcome outcome = Outcome::kOk;
  std::string detail;

  // Samples never outlive a verdict that is not ok.
  void ApplyTo(Measurement& result) const;
};

// Records the iterations of `trial`, until `sampling` is satisfied or an output is wrong.
//
// Device timings are gated: the device is held busy while an iteration is queued, so that the
// host's delay in launching it stays out of the timed window. If the gate opens too soon, the
// iteration is dropped and the gate made longer.
Verdict TakeSamples(const Trial& trial, const Sampling& sampling);

// Does each lane's work once, ungated, and waits for it.
void RunUntimed(const Trial& trial);

}  // namespace benchwatch::worker
