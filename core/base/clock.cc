#include "core/base/clock.h"

#include <condition_variable>
#include <mutex>

namespace benchwatch {

TimePoint SystemClock::Now() const {
  return std::chrono::floor<Duration>(std::chrono::system_clock::now());
}

void SleepFor(Duration duration, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, duration, [] { return false; });
}

}  // namespace benchwatch
