#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/base/time.h"

namespace benchwatch {

// `format` is as for strftime.
std::string FormatUtc(const char* format, TimePoint time);

// RFC 3339 in UTC, with as many decimals as the time has: "2026-03-01T02:00:00.25Z".
std::string FormatTime(TimePoint time);

// For people, in UTC: "2026-03-01 02:00:00".
std::string FormatSeconds(TimePoint time);

// Reads ISO 8601, with "T" or a blank after the date. The time of day or its seconds may be left
// out; without a zone the time is UTC.
std::optional<TimePoint> ParseTime(std::string_view text);

// Reads "07:30" or "7:30", from 0:00 up to and including 24:00.
std::optional<Duration> ParseTimeOfDay(std::string_view text);

// The text is exact, and ParseDuration accepts it: "1h30m", "250ms".
std::string FormatDuration(Duration duration);

// Rounds down to one unit: "45s", "12m", "3h", "9d".
std::string FormatRoughly(Duration duration);

// Reads one or more amounts in ms, s, m, h, d or w: "90s", "1.5h", "1h 30m". At most a century.
std::optional<Duration> ParseDuration(std::string_view text);

}  // namespace benchwatch
