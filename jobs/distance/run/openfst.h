#pragma once

#include <memory>
#include <string>
#include <vector>

#include "jobs/distance/run/graph.h"

namespace benchwatch::jobs::distance {

// A machine that OpenFst has loaded, and OpenFst's own answers for it. Only one file includes
// OpenFst's headers.
class OpenFstMachine {
 public:
  // Throws InputError for anything but a sound binary file with standard, log or log64 arcs.
  static std::unique_ptr<OpenFstMachine> Load(const std::string& path);

  virtual ~OpenFstMachine() = default;

  // Grouped by source. It has no states if the machine has no start.
  [[nodiscard]] virtual const Graph& graph() const = 0;

  // Neither of these two ends on a negative cycle.
  // OpenFst's default call, which drops changes below a threshold.
  virtual void Solve() = 0;
  // The same call with no threshold.
  virtual void SolveExactly() = 0;

  // Takes the last answer, with a distance for every state.
  virtual std::vector<double> TakeDistances() = 0;
};

}  // namespace benchwatch::jobs::distance
