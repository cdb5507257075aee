#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/compare/matching.h"

namespace benchwatch {

// The host of `run` and what its environment says of the hardware and the system. The clocks of
// the moment are no part of it, and the name of a pool is not a host.
TextMap MachineOf(const Measurement& run);

// What differs between two runs of one card, in MachineOf or in the GPU's libraries, each as
// "driver: 550 -> 580". A fact that only one of them has is no change.
std::vector<std::string> StackChanges(const Measurement& before, const Measurement& after);

struct ComparedMachine {
  TextMap facts;
  NumberMap clocks;               // The clocks during its first run.
  std::vector<std::string> runs;  // The names of its runs, or of their sides.
};

// The distinct machines of a comparison, numbered in the order of history, reference, candidates.
class ComparedMachines {
 public:
  explicit ComparedMachines(const ComparisonInput& input);

  [[nodiscard]] const std::vector<ComparedMachine>& all() const { return machines_; }
  // `run` must belong to the input.
  [[nodiscard]] std::size_t PositionOf(const Measurement& run) const {
    return positions_.at(MachineOf(run));
  }

 private:
  void Add(const Side& side);

  std::vector<ComparedMachine> machines_;
  std::map<TextMap, std::size_t> positions_;
};

}  // namespace benchwatch
