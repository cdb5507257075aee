#include "core/base/time_text.h"

#include <date/date.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <sstream>

#include "core/base/text.h"

namespace benchwatch {
namespace {

using namespace std::chrono_literals;

struct TimeUnit {
  std::string_view name;
  Duration length;
};
constexpr std::array<TimeUnit, 5> kTimeUnits{
    {{"d", 24h}, {"h", 1h}, {"m", 1min}, {"s", 1s}, {"ms", 1ms}}};

constexpr std::string_view kDigits = "0123456789";
constexpr std::size_t kDateLength = 10;

// Takes any seconds out of `text`, to the microsecond. The library's own reading of them has
// undefined behaviour whenever it fails. Nothing if they are wrong.
std::optional<Duration> TakeSeconds(std::string& text) {
  const std::size_t minutes = text.find(':');
  if (minutes == std::string::npos || text.find(':', minutes + 1) != minutes + 3) return 0s;
  const std::size_t start = minutes + 4;
  const std::size_t length =
      std::min(text.find_first_not_of("0123456789.", start), text.size()) - start;
  const auto seconds = ParseNumber(text.substr(start, std::min<std::size_t>(length, 9)));
  if (!seconds || *seconds >= 60) return std::nullopt;
  text.erase(start - 1, length + 1);
  return Duration(std::llround(*seconds * 1e6));
}

// "2026-03-01 02:00", the usual case, at a tenth of the cost of a stream.
std::optional<TimePoint> ParsePlainMinute(std::string_view text) {
  constexpr std::string_view kShape = "0000-00-00 00:00";
  const auto fits = [](char c, char wanted) {
    return wanted == '0' ? c >= '0' && c <= '9' : c == wanted;
  };
  if (!std::ranges::equal(text, kShape, fits)) return std::nullopt;
  const auto pair = [text](std::size_t at) { return (text[at] - '0') * 10 + text[at + 1] - '0'; };
  const auto day = date::year(pair(0) * 100 + pair(2)) / pair(5) / pair(8);
  if (!day.ok() || pair(11) > 23 || pair(14) > 59) return std::nullopt;
  return date::sys_days(day) + pair(11) * 1h + pair(14) * 1min;
}

}  // namespace

std::string FormatTime(TimePoint time) {
  // By hand, since date::format builds a stream each time, and exports call this for every run.
  const auto midnight = std::chrono::floor<date::days>(time);
  const date::year_month_day day(midnight);
  const auto rest = time - midnight;
  std::string text =
      fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}.{:06}", static_cast<int>(day.year()),
                  static_cast<unsigned>(day.month()), static_cast<unsigned>(day.day()), rest / 1h,
                  rest / 1min % 60, rest / 1s % 60, rest / 1us % 1'000'000);
  text.erase(text.find_last_not_of('0') + 1);
  if (text.back() == '.') text.pop_back();
  return text + 'Z';
}

std::string FormatSeconds(TimePoint time) {
  return date::format("%F %T", std::chrono::floor<std::chrono::seconds>(time));
}

std::optional<TimePoint> ParseTime(std::string_view text) {
  std::string plain = Lower(Trim(text));
  // With a shorter year, 03-04-26 would pass as a day in the year 3.
  if (plain.size() < kDateLength || plain.find_first_not_of(kDigits) != 4) return std::nullopt;
  if (plain.size() > kDateLength && plain[kDateLength] == 't') plain[kDateLength] = ' ';
  if (plain.ends_with("utc")) plain.resize(plain.size() - 3);
  if (plain.ends_with('z')) plain.pop_back();
  plain = Trim(plain);
  const std::optional<Duration> seconds = TakeSeconds(plain);
  if (!seconds) return std::nullopt;
  if (const auto minute = ParsePlainMinute(plain)) return *minute + *seconds;
  for (const char* format : {"%F %R", "%F %R %Ez", "%F %R %z", "%F"}) {
    std::istringstream in(plain);
    TimePoint time;
    date::from_stream(in, format, time);
    if (!in.fail() && in.peek() == std::istringstream::traits_type::eof()) return time + *seconds;
  }
  return std::nullopt;
}

std::optional<Duration> ParseTimeOfDay(std::string_view text) {
  const std::size_t colon = text.find(':');
  if (colon > 2 || text.size() != colon + 3) return std::nullopt;
  const std::int64_t hours = ParseInteger(text.substr(0, colon)).value_or(-1);
  const std::int64_t minutes = ParseInteger(text.substr(colon + 1)).value_or(-1);
  const Duration time = std::chrono::hours(hours) + std::chrono::minutes(minutes);
  if (hours < 0 || minutes < 0 || minutes > 59 || time > std::chrono::days(1)) return std::nullopt;
  return time;
}

std::string FormatDuration(Duration duration) {
  std::string text;
  for (const auto& [name, length] : kTimeUnits) {
    if (duration >= length) text += fmt::format("{}{}", duration / length, name);
    duration %= length;
  }
  return text.empty() ? "0s" : text;
}

std::string FormatRoughly(Duration duration) {
  for (const auto& [name, length] : kTimeUnits) {
    if (length > 1s && duration >= 2 * length) return fmt::format("{}{}", duration / length, name);
  }
  return fmt::format("{}s", std::max(duration, Duration::zero()) / 1s);
}

std::optional<Duration> ParseDuration(std::string_view text) {
  constexpr Duration kCentury = 24h * 36525;
  text = Trim(text);
  if (text.empty()) return std::nullopt;
  double micros = 0;
  while (!text.empty()) {
    const std::size_t digits = std::min(text.find_first_not_of("0123456789."), text.size());
    const std::size_t end = std::min(text.find_first_of(kDigits, digits), text.size());
    const auto amount = ParseNumber(text.substr(0, digits));
    const auto* unit =
        std::ranges::find(kTimeUnits, Trim(text.substr(digits, end - digits)), &TimeUnit::name);
    if (!amount || unit == kTimeUnits.end()) return std::nullopt;
    micros += *amount * static_cast<double>(unit->length.count());
    text.remove_prefix(end);
  }
  if (micros > static_cast<double>(kCentury.count())) return std::nullopt;
  return Duration(std::llround(micros));
}

}  // namespace benchwatch
