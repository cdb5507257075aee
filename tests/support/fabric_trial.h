#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "core/analysis/fabric/fabric_assessment.h"
#include "tests/support/simulated_fabric.h"

namespace benchwatch {

// Rounds on a SimulatedFabric, planned and assessed as the daemon does it, but without a store.
class FabricTrial : public SimulatedFabric {
 public:
  FabricTrial(int machines, int in_rack, unsigned seed = 1)
      : SimulatedFabric(machines, in_rack, seed), seed_(seed) {}

  // Every machine is due in each round.
  void Run(int rounds) {
    for (int round = 0; round < rounds; ++round) {
      Measure();
      Assess();
    }
  }

  void Measure() {
    now_ += std::chrono::minutes(2);
    std::vector<RoundCandidate> candidates;
    candidates.reserve(racks.size());
    for (const auto& [host, rack] : racks) {
      candidates.push_back({host, GroupOf(host), true, assessment.records[{host, "network"}]});
    }
    for (const auto& [listener, connector] :
         PlanRound(candidates, (std::uint64_t{seed_} << 32U) + tests_)) {
      const RoundCandidate& own = candidates[listener];
      const RoundCandidate& other = candidates[connector];
      const Partner partner{other.host, "mlx5_0:1", now_, other.group, own.group};
      for (Measurement& result :
           Test(std::to_string(++tests_), own.host, "mlx5_0:1", partner, now_)) {
        const auto [position, is_new] = positions_.try_emplace(
            result.key.host + result.key.params.at(kTestParam), histories.size());
        if (is_new) histories.push_back({.series = {0, result.key, result.unit, *result.better}});
        const double median = result.samples.empty() ? 0 : result.samples[0];
        histories[position->second].Add({{now_}, median, std::move(result)});
      }
    }
  }

  void Assess() {
    const FabricGraph graph(histories);
    assessment = AssessFabric(graph, CulpritSearch(graph, now_ - kLongestTrace));
    named.clear();
    for (const NicAssessment& nic : assessment.nics) {
      if (!nic.fault) continue;
      const FabricFault& fault = nic.fault->fault;
      named[fault.place.empty() ? nic.host : fault.place] = fault.what;
    }
    for (const auto& [place, what] : named) ever_named.insert(place);
  }

  std::vector<PairedHistory> histories;
  FabricAssessment assessment;
  std::map<std::string, std::string> named;  // What is wrong now, by host or other place.
  std::set<std::string> ever_named;

 private:
  unsigned seed_;
  std::uint64_t tests_ = 0;
  TimePoint now_{std::chrono::days(20'000)};
  std::map<std::string, std::size_t> positions_;
};

}  // namespace benchwatch
