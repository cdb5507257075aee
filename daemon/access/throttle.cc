#include "daemon/access/throttle.h"

#include <algorithm>

namespace benchwatch {

bool Throttle::Allow(std::int64_t caller) {
  constexpr double kBurstSeconds = 10;
  const std::lock_guard lock(mutex_);
  const TimePoint now = clock_.Now();
  Debt& debt = debts_[caller];
  const double seconds = std::chrono::duration<double>(std::chrono::abs(now - debt.as_of)).count();
  debt = {std::max(0.0, debt.requests - seconds * per_second_), now};
  if (debt.requests + 1 > kBurstSeconds * per_second_) return false;
  ++debt.requests;
  return true;
}

}  // namespace benchwatch
