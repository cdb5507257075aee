#pragma once

// A job that srun, mpirun or torchrun has started as several processes, which are its ranks.

#include <string>
#include <vector>

#include "core/job/job_kind.h"

namespace benchwatch::jobs {

// This process's place among the ranks, and where they meet. The defaults are for a lone process.
struct Ranks {
  int rank = 0;
  int count = 1;
  int local_rank = 0;  // Among the ranks on this machine.
  int machines = 0;    // 0 if the launcher does not say.

  // Rank 0 listens on the first of `ports` that is free. The others try each port on each host.
  std::vector<std::string> hosts;
  std::vector<int> ports;
  std::string secret;  // The same in all ranks of one job, and different in any other job.
};

// `keys`, followed by those that ReadRanks reads. `benchwatch run KIND` takes the key "ranks" from
// the launcher's variables. An agent or a suite never does, even if a launcher has started it.
std::vector<JobKey> WithRankKeys(std::vector<JobKey> keys);

// The `check_for_fleet` of a kind that has those keys.
void RefuseRankKeys(const Settings& settings);

// If "ranks" is above 1, this takes the rest from the launcher's variables. Throws InputError.
Ranks ReadRanks(const Settings& settings);

}  // namespace benchwatch::jobs
