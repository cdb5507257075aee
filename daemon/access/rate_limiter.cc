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
  Usage& usage = usage_[caller];
  const double seconds = Seconds(std::chrono::abs(now - usage.as_of)).count();
  usage = {std::max(0.0, usage.requests - seconds * per_second_), now};
  if (usage.requests + 1 > kBurstSeconds * per_second_) return false;
  ++usage.requests;
  return true;
}

void RateLimiter::SetRate(int per_second) {
  const std::lock_guard lock(mutex_);
  for (auto& [caller, usage] : usage_) usage.requests = usage.requests * per_second / per_second_;
  per_second_ = per_second;
}

void RateLimiter::Save(Store& store) {
  const std::lock_guard lock(mutex_);
  CounterTable::Group refilled_at;
  for (const auto& [caller, usage] : usage_) {
    const TimePoint time =
        usage.as_of + std::chrono::round<Duration>(Seconds(usage.requests / per_second_));
    if (time > clock_.Now()) refilled_at[std::to_string(caller)] = ToMicros(time);
  }
  if (!refilled_at.empty()) store.Open<CounterTable>().Replace(kCounters, refilled_at);
}

void RateLimiter::Load(Store& store) {
  const std::lock_guard lock(mutex_);
  const TimePoint now = clock_.Now();
  for (const auto& [caller, refilled_at] : store.Open<CounterTable>().Read(kCounters)) {
    const double seconds =
        std::clamp(Seconds(FromMicros(refilled_at) - now).count(), 0.0, kBurstSeconds);
    usage_[ParseInteger(caller).value_or(0)] = {seconds * per_second_, now};
  }
}

}  // namespace benchwatch::daemon
