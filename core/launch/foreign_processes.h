#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/model/node.h"

namespace benchwatch {

// What shows that somebody is using a GPU on which we run nothing. Empty if it is idle.
std::string WhyInUse(const GpuUse& use, std::int64_t most_bytes, double most_percent);

// Tells other people's processes from ours in the driver's lists, while one of our workers runs.
//
// In a container, the driver may give process ids from another namespace. Each such id is then
// matched with one of our processes that can be using the GPU, and an id left over is a user's.
// Or it may hide other containers' processes. A user then shows as memory that no process has.
class ForeignProcessMonitor {
 public:
  struct OurWork {
    // The GPU is used by programs that the worker starts, and not by the worker itself.
    bool starts_programs = false;
    // How many of the processes on each GPU are ours although they do not descend from us.
    int outside_processes = 0;
    // The worker may use managed memory, which the driver counts for no process.
    bool managed_memory = false;
  };

  // `proc` is where procfs is mounted, and `self` is the process that starts the workers.
  ForeignProcessMonitor(std::string proc, int self, OurWork work)
      : proc_(std::move(proc)), self_(self), work_(work) {}

  // Takes the next reading of one GPU, and returns a process on it that is not ours, if there is
  // one. A hidden process is returned as 0.
  std::optional<int> Find(const GpuUse& use);

 private:
  // What is known of the process ids on one GPU that are from another namespace.
  struct UnknownIds {
    struct Match {
      int process = 0;
      int readings_since_its_end = 0;
    };

    std::multimap<int, Match> matches_by_id;
    int readings_with_too_many = 0;  // In a row.
  };

  // What is known of the memory on one GPU that no listed process has.
  struct UnlistedMemory {
    std::optional<std::int64_t> least_bytes;
    int readings_with_more = 0;  // In a row.
  };

  bool ShowsHiddenProcess(const GpuUse& use);
  // Returns those of `ids` that no process of ours accounts for.
  std::vector<int> MatchWithOurProcesses(const std::vector<int>& ids, UnknownIds& known) const;
  [[nodiscard]] bool MayUseGpu(int process) const;

  std::string proc_;
  int self_;
  OurWork work_;
  std::set<int> ours_;  // The driver may list one for a while after it has gone.
  std::map<std::string, UnknownIds> unknown_by_gpu_;
  std::map<std::string, UnlistedMemory> unlisted_by_gpu_;
};

}  // namespace benchwatch
