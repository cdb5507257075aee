#pragma once

// Separates the kernel's message from what /dev/kmsg, dmesg or syslog put before it. All text is
// untrusted, and may be any bytes. The views that are returned point into it.

#include <cstdint>
#include <optional>
#include <string_view>

#include "core/base/time.h"

namespace benchwatch::agent {

// One record of /dev/kmsg, such as "3,1047,8120533,-;message".
struct KmsgRecord {
  // The kernel gives every line that a program writes another facility.
  bool is_from_kernel = false;
  std::int64_t sequence = 0;
  Duration uptime{};
  std::string_view message;
};

std::optional<KmsgRecord> ParseKmsgRecord(std::string_view text);

// One line of a text file.
struct LogLine {
  std::string_view date;  // For ParseLogDate. Empty if the line has none.
  std::optional<Duration> uptime;
  std::string_view message;
};

// Gives nothing if the line's facility or tag shows that it is not the kernel's. A line without any
// prefix is all message.
std::optional<LogLine> ParseLogLine(std::string_view text);

// A date without a zone is in local time. One without a year is the latest that is at most a day
// after `now`.
std::optional<TimePoint> ParseLogDate(std::string_view date, TimePoint now);

}  // namespace benchwatch::agent
