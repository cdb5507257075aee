#include "agent/sharing/windows.h"

#include <algorithm>
#include <array>
#include <ctime>
#include <utility>

#include "core/base/text.h"
#include "core/base/time_text.h"

namespace benchwatch::agent {
namespace {

constexpr int kDaysInWeek = 7;

std::optional<int> ParseDay(const std::string& text) {
  constexpr std::array<std::string_view, kDaysInWeek> kDays{
      "sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday"};
  const auto* day = std::ranges::find_if(
      kDays, [&text](std::string_view name) { return text.size() >= 3 && name.starts_with(text); });
  return day == kDays.end() ? std::nullopt : std::optional<int>(day - kDays.begin());
}

}  // namespace

std::optional<TimeWindow> TimeWindow::Parse(const std::string& text) {
  TimeWindow window;
  window.text_ = text;
  unsigned days = 0;
  bool has_hours = false;
  for (const std::string& word : Split(Lower(text), ", ")) {
    const std::size_t dash = word.find('-');
    const std::string first = word.substr(0, dash);
    const std::string last = dash == std::string::npos ? first : word.substr(dash + 1);
    if (const auto from = ParseDay(first), to = ParseDay(last); from && to) {
      for (int day = *from; day != *to; day = (day + 1) % kDaysInWeek) days |= 1U << day;
      days |= 1U << *to;
      continue;
    }
    const auto start = ParseTimeOfDay(first);
    const auto end = ParseTimeOfDay(last);
    if (!start || !end || start == end || std::exchange(has_hours, true)) return std::nullopt;
    window.start_ = *start;
    window.end_ = *end;
  }
  if (days != 0) window.days_ = days;
  return days != 0 || has_hours ? std::optional(window) : std::nullopt;
}

bool TimeWindow::Contains(TimePoint time) const {
  const std::time_t seconds = ToMicros(time) / 1'000'000;
  std::tm local{};
  localtime_r(&seconds, &local);
  const Duration of_day = std::chrono::hours(local.tm_hour) + std::chrono::minutes(local.tm_min);
  const auto is_on = [this](int day) { return ((days_ >> (day % kDaysInWeek)) & 1U) != 0; };
  if (start_ < end_) return is_on(local.tm_wday) && of_day >= start_ && of_day < end_;
  return of_day >= start_ ? is_on(local.tm_wday)
                          : of_day < end_ && is_on(local.tm_wday + kDaysInWeek - 1);
}

}  // namespace benchwatch::agent
