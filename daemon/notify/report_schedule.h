#pragma once

#include <optional>
#include <string>

#include "core/config/settings.h"
#include "daemon/store/store.h"

namespace benchwatch::daemon {

// The setting "report", such as "Mon 08:00", as the time since Monday 00:00 UTC. Throws InputError.
std::optional<Duration> ReadReportTime(const Settings& table);
std::string FormatReportTime(Duration time);

// Knows when one channel is due for its weekly report. The time of the last one is in the store, so
// that a restart neither repeats nor skips a report.
class ReportSchedule {
 public:
  enum class Step {
    kWait,
    kMark,  // Nothing is to be sent, but Mark must be called.
    kSend,
  };

  ReportSchedule(const std::string& channel, Duration report_at)
      : counter_("weekly report to " + channel), report_at_(report_at) {}

  // The latest time, up to `now`, at which a report was due.
  [[nodiscard]] TimePoint LastDue(TimePoint now) const;
  [[nodiscard]] Step NextStep(Store& store, TimePoint now) const;

  // Call this before a report is made. Until NoteSent, the next try then waits a few minutes.
  void NoteTry(TimePoint now) { tried_ = now; }
  // The report is not sent again, even if Mark fails.
  void NoteSent(TimePoint now) { sent_ = LastDue(now); }
  void Mark(Store& store, TimePoint now) const;

 private:
  std::string counter_;
  Duration report_at_;
  std::optional<TimePoint> tried_;
  std::optional<TimePoint> sent_;
};

}  // namespace benchwatch::daemon
