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

  // The arcs are grouped by source. The graph has no states if the machine has no start.
  [[nodiscard]] virtual const Graph& graph() const = 0;

  // Makes OpenFst's default call, which drops changes below a threshold. On a negative cycle it
  // never returns.
  virtual void Solve() = 0;
  // Does as Solve, with no threshold.
  virtual void SolveExactly() = 0;

  // Takes the last answer, with a distance for every state.
  virtual std::vector<double> TakeDistances() = 0;
};

}  // namespace benchwatch::jobs::distance
