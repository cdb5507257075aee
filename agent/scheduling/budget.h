#pragma once

#include <string>
#include <vector>

#include "agent/agent_state.h"

namespace benchwatch::agent {

// The time that the agent may still use on each device. It is earned at the budget's rate, saved up
// for at most a day, and kept across restarts.
class Budget {
 public:
  Budget(double percent, AgentState& state)
      : percent_(percent), state_(state), balances_(state.LoadBalances()) {}

  void SetPercent(double percent) { percent_ = percent; }

  [[nodiscard]] bool HasTimeLeft(const std::string& device, TimePoint now) {
    return TimeLeft(device, now) > Duration::zero();
  }

  // Takes `time` from each of `devices`.
  void Spend(const std::vector<std::string>& devices, Duration time, TimePoint now);

 private:
  Duration TimeLeft(const std::string& device, TimePoint now);

  double percent_;
  AgentState& state_;
  BudgetBalances balances_;
};

}  // namespace benchwatch::agent
