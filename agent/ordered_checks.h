#pragma once

#include <functional>
#include <string>
#include <vector>

#include "agent/scheduling/plan.h"

namespace benchwatch::agent {

// Keeps track of the checks that the daemon has ordered, and says which may run now. It remembers
// nothing across a restart: the daemon then gives the order again, and it starts afresh.
class OrderedChecks {
 public:
  struct Check {
    CheckOrder order;
    PlannedJob job;  // Its key is unique among all checks.
  };

  // Begins the new ones of `orders`, and forgets those that are no longer among them. An order
  // begins again if `devices` have changed.
  void Update(const std::vector<CheckOrder>& orders, const std::vector<Device>& devices);

  [[nodiscard]] std::vector<Check> Ready() const;

  // The check with this key has run to its end. `took` counts towards the burn-in, and `faulty`
  // ends the burn-in.
  void RecordRun(const std::string& key, Duration took, bool faulty);

  // `why_deferred` says why the check with a key waits, if it does.
  [[nodiscard]] std::vector<CheckProgress> Progress(
      const std::function<std::string(const std::string& key)>& why_deferred) const;

 private:
  struct State {
    CheckOrder order;
    std::vector<Device> devices;
    std::vector<PlannedJob> ready;
    // These heat every card, so they wait for the others.
    std::vector<PlannedJob> full_load;
    int round = 0;  // Those after the first are the burn-in.
    Duration burnt_in{};
    bool has_fault = false;
    std::string problem;
  };

  static void PlanRound(State& state);

  std::vector<State> states_;
  std::vector<Device> devices_;
};

}  // namespace benchwatch::agent
