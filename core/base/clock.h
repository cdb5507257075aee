#pragma once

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

// Returns early once `stop` is requested.
void SleepFor(Duration duration, const std::stop_token& stop);

}  // namespace benchwatch
