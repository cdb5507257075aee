#include "core/base/clock.h"

namespace benchwatch {

TimePoint SystemClock::Now() const {
  return std::chrono::floor<Duration>(std::chrono::system_clock::now());
}

void Doorbell::Ring() {
  const std::lock_guard lock(mutex_);
  rung_ = true;
  rung_signal_.notify_all();
}

void Doorbell::Wait(Duration timeout, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  rung_signal_.wait_for(lock, stop, timeout, [this] { return rung_; });
  rung_ = false;
}

void SleepFor(Duration duration, const std::stop_token& stop) { Doorbell().Wait(duration, stop); }

}  // namespace benchwatch
