#pragma once

#include <chrono>
#include <cstdint>

namespace benchwatch {

using Duration = std::chrono::microseconds;
using TimePoint = std::chrono::sys_time<Duration>;

// Stored and transmitted times are microseconds since 1970, UTC.
constexpr std::int64_t ToMicros(TimePoint time) { return time.time_since_epoch().count(); }
constexpr TimePoint FromMicros(std::int64_t micros) { return TimePoint(Duration(micros)); }

}  // namespace benchwatch
