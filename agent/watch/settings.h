#pragma once

#include <string>
#include <string_view>

#include "core/base/time.h"
#include "core/config/settings.h"

namespace benchwatch::agent {

inline constexpr std::string_view kKmsgPath = "/dev/kmsg";
// In place of a path, this turns the following of the kernel log off.
inline constexpr std::string_view kNoKernelLog = "none";

// The table [watch] of the agent's config.
struct WatchSettings {
  std::string kernel_log{kKmsgPath};
  bool kernel_log_was_named = false;
  bool counters = true;
  Duration counter_interval = std::chrono::minutes(1);
  bool counter_interval_was_named = false;  // Otherwise costly readings are taken less often.
};

// Throws InputError.
WatchSettings ReadWatchSettings(const Settings& table);

// For --check-config.
std::string Describe(const WatchSettings& settings);

}  // namespace benchwatch::agent
