#include "agent/watch/settings.h"

#include <fmt/core.h>

#include "core/base/text.h"
#include "core/base/time_text.h"
#include "core/os/environment.h"

namespace benchwatch::agent {

WatchSettings ReadWatchSettings(const Settings& table) {
  table.AllowOnly({"kernel_log", "counters", "counter_interval"});
  WatchSettings settings;
  settings.kernel_log_was_named = table.Has("kernel_log");
  settings.kernel_log =
      table.Text("kernel_log")
          .value_or(EnvironmentVariable("BENCHWATCH_KERNEL_LOG").value_or(settings.kernel_log));
  settings.counters = table.Switch("counters").value_or(settings.counters);
  settings.counter_interval_was_named = table.Has("counter_interval");
  settings.counter_interval = table.Time("counter_interval", std::chrono::milliseconds(100))
                                  .value_or(settings.counter_interval);
  return settings;
}

std::string Describe(const WatchSettings& settings) {
  return fmt::format(
      "watch: {}, and {}\n",
      settings.kernel_log == kNoKernelLog ? "no kernel log" : Printable(settings.kernel_log),
      settings.counters ? "counters every " + FormatDuration(settings.counter_interval)
                        : "no counters");
}

}  // namespace benchwatch::agent
