#pragma once

// Telling other people's processes from this one and its descendants, through /proc.

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/model/node.h"

namespace benchwatch {

// Watches the processes on GPUs while one of our workers runs.
class StrangerWatch {
 public:
  // A `lone_worker` starts no other process that uses a GPU.
  StrangerWatch(std::string proc, int self, bool lone_worker)
      : proc_(std::move(proc)), self_(self), lone_worker_(lone_worker) {}

  // A process on that GPU that is not ours, if there is one.
  std::optional<int> Find(const GpuUse& use);

 private:
  std::string proc_;
  int self_;
  bool lone_worker_;
  std::set<int> ours_;  // The driver may list one for a while after it has gone.
};

// CPU time so far, in ticks.
struct CpuTimes {
  std::int64_t total = 0;  // Of all CPUs, idle too.
  std::int64_t busy = 0;
  std::optional<std::int64_t> ours;  // If the kernel lists children.
};

CpuTimes ReadCpuTimes(const std::string& proc, int self);

// The share of all CPUs that others have used between two readings, in percent.
double OthersLoad(const CpuTimes& before, const CpuTimes& after);

}  // namespace benchwatch
