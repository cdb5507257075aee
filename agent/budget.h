#pragma once

#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "agent/agent_state.h"
#include "core/base/clock.h"

namespace benchwatch::agent {

// The time that the agent may still use on each device. It is earned at the budget's rate, saved up
// for at most a day, and kept across restarts. Thread-safe.
class Budget {
 public:
  Budget(double percent, AgentState& memory)
      : share_(percent / 100), memory_(memory), balances_(memory.LoadBalances()) {}

  [[nodiscard]] bool HasTimeLeft(const std::string& device, TimePoint now);

  // Takes `time` from each of `devices`. Throws StoreError if that cannot be remembered for after a
  // restart; it counts until then anyway.
  void Spend(const std::vector<std::string>& devices, Duration time, TimePoint now);

 private:
  Duration TimeLeft(const std::string& device, TimePoint now);

  double share_;
  AgentState& memory_;
  std::mutex mutex_;
  BudgetBalances balances_;
};

// Charges the time of a running job to the budgets of its devices. It does so by itself every few
// seconds, so that little goes unpaid if the agent is killed. Thread-safe.
class BudgetMeter {
 public:
  BudgetMeter(Budget& budget, std::vector<std::string> devices, const Clock& clock, const Log& log);

  // Charges the time since the last call. If that cannot be saved, it logs a warning.
  void Charge();

 private:
  Budget& budget_;
  std::vector<std::string> devices_;
  const Clock& clock_;
  const Log& log_;
  std::mutex mutex_;
  TimePoint charged_until_;
  std::jthread timer_;
};

}  // namespace benchwatch::agent
