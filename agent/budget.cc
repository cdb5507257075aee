#include "agent/budget.h"

#include <algorithm>
#include <utility>

namespace benchwatch::agent {

bool Budget::HasTimeLeft(const std::string& device, TimePoint now) {
  const std::lock_guard lock(mutex_);
  return TimeLeft(device, now) > Duration::zero();
}

void Budget::Spend(const std::vector<std::string>& devices, Duration time, TimePoint now) {
  const std::lock_guard lock(mutex_);
  BudgetBalances changed;
  for (const std::string& device : devices) changed[device] = {TimeLeft(device, now) - time, now};
  for (const auto& [device, balance] : changed) balances_[device] = balance;
  memory_.SaveBalances(changed);
}

Duration Budget::TimeLeft(const std::string& device, TimePoint now) {
  const auto earned = [this](Duration time) { return std::chrono::round<Duration>(time * share_); };
  const Duration most = earned(std::chrono::days(1));
  const auto found = balances_.find(device);
  if (found == balances_.end()) return most;
  BudgetBalance& balance = found->second;
  // If the clock has been set back, the device earns time again from now on.
  balance.as_of = std::min(balance.as_of, now);
  return std::min(most, balance.time_left + earned(now - balance.as_of));
}

BudgetMeter::BudgetMeter(Budget& budget, std::vector<std::string> devices, const Clock& clock,
                         const Log& log)
    : budget_(budget),
      devices_(std::move(devices)),
      clock_(clock),
      log_(log),
      charged_until_(clock.Now()),
      timer_([this](const std::stop_token& stop) {
        constexpr Duration kInterval = std::chrono::seconds(5);
        for (SleepFor(kInterval, stop); !stop.stop_requested(); SleepFor(kInterval, stop)) Charge();
      }) {}

void BudgetMeter::Charge() {
  const std::lock_guard lock(mutex_);
  const TimePoint now = clock_.Now();
  const Duration time = now - std::exchange(charged_until_, now);
  if (time <= Duration::zero()) return;
  try {
    budget_.Spend(devices_, time, now);
  } catch (const StoreError& error) {
    log_.Warn("cannot save the budget: " + OneLine(error));
  }
}

}  // namespace benchwatch::agent
