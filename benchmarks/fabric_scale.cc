// How many rounds it takes to name the bad machines of a simulated fleet, and what a round costs.
//
//   benchwatch-fabric-scale [FLEETS]

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <map>
#include <random>
#include <set>
#include <string>

#include "core/base/text.h"
#include "tests/support/fabric_trial.h"

namespace benchwatch {
namespace {

constexpr int kMachines = 2000;
constexpr int kInRack = 40;
constexpr std::size_t kBad = kMachines / 100;
constexpr int kRounds = 12;

void Simulate(unsigned fleets, double share_of_dips) {
  using Steady = std::chrono::steady_clock;
  std::map<int, int> named_in;  // By round.
  std::size_t wrongly = 0;
  Steady::duration longest{};
  for (unsigned seed = 1; seed <= fleets; ++seed) {
    FabricTrial trial(kMachines, kInRack, seed);
    trial.noise = 0.01;
    trial.share_of_dips = share_of_dips;
    std::set<std::string> bad;
    for (std::mt19937 random(seed); bad.size() < kBad;) {
      bad.insert(FabricTrial::Name(static_cast<int>(random() % kMachines)));
    }
    for (const std::string& host : bad) trial.NicOf(host).sends = trial.NicOf(host).receives = 10;
    std::set<std::string> left = bad;
    for (int round = 1; round <= kRounds; ++round) {
      trial.Measure();
      const Steady::time_point start = Steady::now();
      trial.Assess();
      longest = std::max(longest, Steady::now() - start);
      for (const auto& [place, what] : trial.named) {
        if (left.erase(place) > 0) ++named_in[round];
      }
    }
    for (const std::string& place : trial.ever_named) wrongly += bad.contains(place) ? 0 : 1;
  }
  fmt::print("{:.1f}% of tests slow by chance: of {} bad machines,", 100 * share_of_dips,
             fleets * kBad);
  for (const auto& [round, count] : named_in) fmt::print(" {} named in round {},", count, round);
  fmt::print(" and {} wrongly in {} rounds; the longest assessment took {} ms\n", wrongly, kRounds,
             longest / std::chrono::milliseconds(1));
}

// The fabric of the test in network namespaces: four racks of two.
void SimulateEight(unsigned fleets) {
  constexpr int kMostRounds = 3;
  unsigned machines = 0;
  unsigned racks = 0;
  for (unsigned seed = 1; seed <= fleets; ++seed) {
    FabricTrial trial(8, 2, seed);
    trial.Run(4 + static_cast<int>(seed % 2));
    trial.NicOf("n5").sends = trial.NicOf("n5").receives = 10;
    trial.Run(kMostRounds);
    machines += trial.ever_named == std::set<std::string>{"n5"} ? 1 : 0;
    trial.NicOf("n5") = {};
    trial.Run(3 + static_cast<int>(seed % 3));
    trial.ever_named.clear();
    trial.uplinks["r1"] = 10;
    trial.Run(kMostRounds);
    racks += trial.ever_named == std::set<std::string>{"rack r1"} ? 1 : 0;
  }
  fmt::print(
      "{} fleets of 8: within {} rounds, {} named only the slow machine, and {} only the slow "
      "rack\n",
      fleets, kMostRounds, machines, racks);
}

}  // namespace
}  // namespace benchwatch

int main(int argc, char** argv) {
  const auto fleets = argc > 1 ? benchwatch::ParseInteger(argv[1]).value_or(0) : 10;
  if (fleets < 1) return 2;
  benchwatch::SimulateEight(100 * static_cast<unsigned>(fleets));
  for (const double share : {0.0, 0.01}) benchwatch::Simulate(static_cast<unsigned>(fleets), share);
}
