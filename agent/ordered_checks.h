#pragma once

#include <string>
#include <vector>

#include "agent/instructions.h"
#include "agent/job_source.h"

namespace benchwatch::agent {

// Keeps track of the checks that the daemon has ordered, and says which may run now. It remembers
// nothing across a restart: the daemon then gives the order again, and it starts afresh.
class OrderedChecks final : public JobSource {
 public:
  explicit OrderedChecks(const Instructions& instructions) : instructions_(instructions) {}

  std::vector<OneOffJob> Ready(const std::vector<Device>& devices,
                               const std::vector<PlannedJob>& taken_over) override;
  [[nodiscard]] bool IsWithdrawn(const OneOffJob& job) const override;
  bool OnResult(const OneOffJob& job, Measurement& result) override;
  // `took` counts towards the burn-in, and `faulty` ends the burn-in.
  void OnFinished(const OneOffJob& job, Duration took, bool faulty) override;
  void AddToReport(AgentReport& report, const WhyDeferred& why_deferred) override;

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

  // Begins the new ones of `orders`, and forgets those that are no longer among them. An order
  // begins again if `devices` have changed.
  void Update(const std::vector<CheckOrder>& orders, const std::vector<Device>& devices);
  static void PlanRound(State& state);

  const Instructions& instructions_;
  std::vector<State> states_;
  std::vector<Device> devices_;
};

}  // namespace benchwatch::agent
