#include "daemon/access/rate_limiter.h"

#include <algorithm>

#include "core/base/text.h"
#include "daemon/store/tables/counter_table.h"

namespace benchwatch::daemon {
namespace {

using Seconds = std::chrono::duration<double>;

constexpr double kBurstSeconds = 10;
// For each caller, the time at which it has its whole burst again.
constexpr const char* kCounters = "request rate";

}  // namespace

bool RateLimiter::Allow(std::int64_t caller) {
  const std::lock_guard lock(mutex_);
  const TimePoint now = clock_.Now();
  Debt& debt = debts_[caller];
  const double seconds = Seconds(std::chrono::abs(now - debt.as_of)).count();
  debt = {std::max(0.0, debt.requests - seconds * per_second_), now};
  if (debt.requests + 1 > kBurstSeconds * per_second_) return false;
  ++debt.requests;
  return true;
}

void RateLimiter::Save(Store& store) {
  const std::lock_guard lock(mutex_);
  CounterTable::Group paid_off;
  for (const auto& [caller, debt] : debts_) {
    const TimePoint time =
        debt.as_of + std::chrono::round<Duration>(Seconds(debt.requests / per_second_));
    if (time > clock_.Now()) paid_off[std::to_string(caller)] = ToMicros(time);
  }
  if (!paid_off.empty()) store.Open<CounterTable>().Replace(kCounters, paid_off);
}

void RateLimiter::Load(Store& store) {
  const std::lock_guard lock(mutex_);
  const TimePoint now = clock_.Now();
  for (const auto& [caller, paid_off] : store.Open<CounterTable>().Read(kCounters)) {
    const double seconds =
        std::clamp(Seconds(FromMicros(paid_off) - now).count(), 0.0, kBurstSeconds);
    debts_[ParseInteger(caller).value_or(0)] = {seconds * per_second_, now};
  }
}

}  // namespace benchwatch::daemon
