#pragma once

#include <optional>
#include <string>

#include "core/base/time.h"
#include "core/config/settings.h"

namespace benchwatch {

// A stretch of time. Either end may be open.
struct Period {
  std::optional<TimePoint> since;
  std::optional<TimePoint> until;  // Not included.

  [[nodiscard]] bool Contains(TimePoint time) const {
    return (!since || time >= *since) && (!until || time < *until);
  }
  bool operator==(const Period&) const = default;
};

// Which way from now a length of time such as "7d" counts.
enum class Counted { kBack, kAhead };

// The setting `key` as a time: ISO 8601, "now", or a length of time from `now`. Throws InputError.
std::optional<TimePoint> ReadMoment(const Settings& settings, const std::string& key, TimePoint now,
                                    Counted counted = Counted::kBack);

// The settings "since" and "until". Throws InputError, also if the period ends before it begins.
Period ReadPeriod(const Settings& settings, TimePoint now);

}  // namespace benchwatch
