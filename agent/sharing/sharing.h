#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "agent/sharing/windows.h"
#include "core/config/settings.h"
#include "core/model/node.h"

namespace benchwatch::agent {

// How the agent keeps out of users' way: its [sharing] table.
struct Sharing {
  bool check_idle = true;
  double most_utilisation_percent = 5;
  std::int64_t most_memory_bytes = 512 << 20;
  double most_host_load_percent = 60;
  double budget_percent = 1;
  std::vector<TimeWindow> windows;  // Empty for always.

  [[nodiscard]] bool ChecksHostLoad() const { return check_idle && most_host_load_percent < 100; }
};

// Throws InputError.
Sharing ReadSharing(const Settings& table);

// For --check-config.
std::string Describe(const Sharing& sharing);

// Each of these is empty if nothing is in the way.

std::string WhyOutsideWindows(const Sharing& sharing, TimePoint now);
// With `just_ours`, the utilisation may still be that of our own last job.
std::string WhyBusy(const Sharing& sharing, const GpuUse& use, bool just_ours);
std::string WhyHostBusy(const Sharing& sharing, double load_percent);

}  // namespace benchwatch::agent
