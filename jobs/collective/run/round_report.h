#pragma once

#include <string>
#include <vector>

#include "jobs/collective/run/communicator.h"

namespace benchwatch::jobs::collective {

// What the processes tell each other of one iteration: first each of its own GPUs, and then rank 0
// of all of them.
struct RoundReport {
  // `names` has the rank, machine and card of each of the library's ranks.
  static RoundReport Of(const Iteration& iteration, const std::vector<std::string>& names);
  // The time is the mean over the processes, as in nccl-tests.
  static RoundReport OfAll(const std::vector<std::string>& encoded);

  static RoundReport Decode(const std::string& encoded);
  [[nodiscard]] std::string Encode() const;

  // What was wrong, among `ranks` GPUs. Empty if nothing was.
  [[nodiscard]] std::string DescribeFaults(int ranks) const;

  double micros = 0;
  bool is_late = false;
  bool is_out_of_time = false;  // No further iteration is to be made.
  std::vector<std::string> changed_inputs;
  std::vector<std::string> wrong_outputs;
};

}  // namespace benchwatch::jobs::collective
