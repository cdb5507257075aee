#include "daemon/notify/report_schedule.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <vector>

#include "core/base/text.h"
#include "core/base/time_text.h"
#include "daemon/store/tables/counter_table.h"

namespace benchwatch::daemon {
namespace {

constexpr std::array<std::string_view, 7> kWeekdays{"Monday", "Tuesday",  "Wednesday", "Thursday",
                                                    "Friday", "Saturday", "Sunday"};
constexpr TimePoint kFirstMonday{std::chrono::days(4)};  // 1970-01-05.
constexpr Duration kReportRetry = std::chrono::minutes(5);

}  // namespace

std::optional<Duration> ReadReportTime(const Settings& table) {
  const std::optional<std::string> text = table.Text("report");
  if (!text) return std::nullopt;
  const std::vector<std::string> words = Split(Lower(*text), " \t,");
  if (words.size() == 2 && words[0].size() >= 3) {
    const auto* day = std::ranges::find_if(
        kWeekdays, [&words](std::string_view name) { return Lower(name).starts_with(words[0]); });
    const std::optional<Duration> time = ParseTimeOfDay(words[1]);
    if (day != kWeekdays.end() && time && *time < std::chrono::days(1)) {
      return std::chrono::days(day - kWeekdays.begin()) + *time;
    }
  }
  throw table.Mistake("report",
                      {fmt::format("\"{}\" is not a day of the week and a time of day", *text),
                       "write it like \"Mon 08:00\", in UTC"});
}

std::string FormatReportTime(Duration time) {
  return FormatUtc("%A at %H:%M UTC", kFirstMonday + time);
}

TimePoint ReportSchedule::LastDue(TimePoint now) const {
  const TimePoint first = kFirstMonday + report_at_;
  return first + std::chrono::floor<std::chrono::weeks>(now - first);
}

ReportSchedule::Step ReportSchedule::NextStep(Store& store, TimePoint now) const {
  const std::int64_t stored = store.Open<CounterTable>().Get(counter_);
  const TimePoint last = FromMicros(stored);
  // A new channel waits for its first report. So does one whose last was sent by a wrong clock.
  if (stored == 0 || last > now + std::chrono::weeks(1)) return Step::kMark;
  if (last >= LastDue(now)) return Step::kWait;
  if (sent_ == LastDue(now)) return Step::kMark;
  return tried_ && std::chrono::abs(now - *tried_) < kReportRetry ? Step::kWait : Step::kSend;
}

void ReportSchedule::Mark(Store& store, TimePoint now) const {
  store.Open<CounterTable>().Set(counter_, ToMicros(now));
}

}  // namespace benchwatch::daemon
