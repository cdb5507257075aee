#include "core/base/time_text.h"

#include <absl/time/time.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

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

}  // namespace

std::string FormatUtc(const char* format, TimePoint time) {
  return absl::FormatTime(format, absl::FromUnixMicros(ToMicros(time)), absl::UTCTimeZone());
}

std::string FormatTime(TimePoint time) { return FormatUtc("%E4Y-%m-%dT%H:%M:%E*SZ", time); }

std::string FormatSeconds(TimePoint time) { return FormatUtc("%E4Y-%m-%d %H:%M:%S", time); }

std::optional<TimePoint> ParseTime(std::string_view text) {
  std::string plain = Lower(Trim(text));
  // With a shorter year, 03-04-26 would pass as a day in the year 3.
  if (plain.size() < kDateLength || plain.find_first_not_of(kDigits) != 4) return std::nullopt;
  if (plain.size() > kDateLength && plain[kDateLength] == 't') plain[kDateLength] = ' ';
  if (plain.ends_with("utc")) plain.resize(plain.size() - 3);
  if (plain.ends_with('z')) plain.pop_back();
  for (const char* format : {"%Y-%m-%d %H:%M:%E*S", "%Y-%m-%d %H:%M:%E*S %Ez", "%Y-%m-%d %H:%M",
                             "%Y-%m-%d %H:%M %Ez", "%Y-%m-%d"}) {
    if (absl::Time time; absl::ParseTime(format, plain, &time, nullptr)) {
      return FromMicros(absl::ToUnixMicros(time));
    }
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
    const std::string_view name = Trim(text.substr(digits, end - digits));
    const bool in_weeks = name == "w";  // They are read, but never written.
    const auto* unit = std::ranges::find(kTimeUnits, in_weeks ? "d" : name, &TimeUnit::name);
    if (!amount || unit == kTimeUnits.end()) return std::nullopt;
    micros += *amount * (in_weeks ? 7 : 1) * static_cast<double>(unit->length.count());
    text.remove_prefix(end);
  }
  if (micros > static_cast<double>(kCentury.count())) return std::nullopt;
  return Duration(std::llround(micros));
}

}  // namespace benchwatch
