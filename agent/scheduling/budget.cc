#include "agent/scheduling/budget.h"

#include <algorithm>

namespace benchwatch::agent {

void Budget::Spend(const std::vector<std::string>& devices, Duration time, TimePoint now) {
  if (time <= Duration::zero()) return;
  BudgetBalances changed;
  for (const std::string& device : devices) changed[device] = {TimeLeft(device, now) - time, now};
  for (const auto& [device, balance] : changed) balances_[device] = balance;
  state_.SaveLater("the budget", [changed](AgentState& state) { state.SaveBalances(changed); });
}

Duration Budget::TimeLeft(const std::string& device, TimePoint now) {
  const auto earned = [this](Duration time) {
    return std::chrono::round<Duration>(time * (percent_ / 100));
  };
  const Duration most = earned(std::chrono::days(1));
  const auto found = balances_.find(device);
  if (found == balances_.end()) return most;
  BudgetBalance& balance = found->second;
  // If the clock has been set back, the device earns time again from now on.
  balance.as_of = std::min(balance.as_of, now);
  return std::min(most, balance.time_left + earned(now - balance.as_of));
}

}  // namespace benchwatch::agent
