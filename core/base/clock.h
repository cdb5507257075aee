#pragma once

#include <condition_variable>
#include <mutex>
#include <stop_token>

#include "core/base/time.h"

namespace benchwatch {

// The time of day. It may jump in either direction. Thread-safe.
class Clock {
 public:
  virtual ~Clock() = default;
  [[nodiscard]] virtual TimePoint Now() const = 0;
};

class SystemClock final : public Clock {
 public:
  [[nodiscard]] TimePoint Now() const override;
};

// Lets one thread sleep until another has news for it. A ring while nobody waits is kept for the
// next wait. Thread-safe.
class Doorbell {
 public:
  void Ring();

  // Returns after a ring, after `timeout`, or once `stop` is requested.
  void Wait(Duration timeout, const std::stop_token& stop);

 private:
  std::mutex mutex_;
  std::condition_variable_any rung_signal_;
  bool rung_ = false;
};

// Returns early once `stop` is requested.
void SleepFor(Duration duration, const std::stop_token& stop);

}  // namespace benchwatch
