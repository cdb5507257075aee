#include "core/import/parsing/dates_and_numbers.h"

#include <fmt/core.h>

#include <array>
#include <cmath>

#include "core/base/text.h"
#include "core/base/time_text.h"

namespace benchwatch {
namespace {

int Whole(std::string_view digits) { return static_cast<int>(ParseInteger(digits).value_or(0)); }

// 0 if `name` is no month.
int MonthNamed(std::string_view name) {
  constexpr std::array<std::string_view, 12> kMonths{
      "january", "february", "march",     "april",   "may",      "june",
      "july",    "august",   "september", "october", "november", "december"};
  for (int month = 0; month < 12; ++month) {
    if (kMonths[month].starts_with(name)) return month + 1;
  }
  return 0;
}

struct WrittenDate {
  std::string_view year;
  int month = 0;
  int day = 0;
  std::string clock;
  bool either_order = false;  // `day` and `month` are merely the first and the second number.
};

// `text` is in lower case.
std::optional<WrittenDate> SplitDate(std::string_view text) {
  static const Regex weekday(R"(^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? +)");
  static const Regex year_first(R"(^(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:[t_, ]+(.*))?$)");
  static const Regex compact(R"(^(\d{4})(\d\d)(\d\d)(?:[-t_ ]?(\d\d)(\d\d)(\d\d)(.*))?$)");
  static const Regex year_last(R"(^(\d\d?)([-/.])(\d\d?)[-/.](\d{4}|\d\d)(?:[t, ]+(.*))?$)");
  static const Regex day_name(R"(^(\d\d?)[-. ]+([a-z]{3,9})[-., ]+(\d{4}|\d\d)(?:[t, ]+(.*))?$)");
  static const Regex name_day(R"(^([a-z]{3,9})[. ]+(\d\d?)[, ]+(\d{4})(?:[t, ]+(.*))?$)");
  static const Regex clock_first(R"(^([a-z]{3}) +(\d\d?) +(\d\d:.*?) (\d{4})( .*)?$)");
  if (const auto found = weekday.Find(text)) text.remove_prefix(found->front().size());
  Regex::Groups g;
  const auto is = [&](const Regex& pattern) {
    g = pattern.Find(text).value_or(Regex::Groups());
    return !g.empty();
  };
  if (is(year_first)) return {{g[1], Whole(g[2]), Whole(g[3]), std::string(g[4])}};
  if (is(compact)) {
    return {{g[1], Whole(g[2]), Whole(g[3]),
             g[4].empty() ? "" : fmt::format("{}:{}:{}{}", g[4], g[5], g[6], g[7])}};
  }
  // A date with dots always has the day first.
  if (is(year_last)) return {{g[4], Whole(g[3]), Whole(g[1]), std::string(g[5]), g[2] != "."}};
  if (is(day_name)) return {{g[3], MonthNamed(g[2]), Whole(g[1]), std::string(g[4])}};
  if (is(name_day)) return {{g[3], MonthNamed(g[1]), Whole(g[2]), std::string(g[4])}};
  if (!is(clock_first)) return std::nullopt;
  return {{g[4], MonthNamed(g[1]), Whole(g[2]), fmt::format("{}{}", g[3], g[5])}};
}

std::optional<TimePoint> ToTime(const WrittenDate& date) {
  static const Regex clock(
      R"(^(\d\d?)(:\d\d(?::\d\d)?)(?:[.,](\d+))? ?(?:([ap])m)? ?(?:z|utc|gmt)? ?([-+][\d:]+)?$)");
  int year = Whole(date.year);
  if (date.year.size() == 2) year += year < 70 ? 2000 : 1900;
  const std::string day = fmt::format("{:04}-{:02}-{:02}", year, date.month, date.day);
  if (date.clock.empty()) return ParseTime(day);
  const auto found = clock.Find(date.clock);
  if (!found) return std::nullopt;
  const Regex::Groups& g = *found;
  const int hour = g[4].empty() ? Whole(g[1]) : Whole(g[1]) % 12 + (g[4] == "p" ? 12 : 0);
  return ParseTime(
      fmt::format("{} {:02}{}{}{}{}", day, hour, g[2], g[3].empty() ? "" : ".", g[3], g[5]));
}

// Reads a spreadsheet's day number or a Unix time, whichever gives a plausible year.
std::optional<TimePoint> FromCount(double count) {
  constexpr double kSpreadsheetDayOf1970 = 25'569;
  if (count > 30'000 && count < 70'000) {
    return FromMicros(std::llround((count - kSpreadsheetDayOf1970) * 86'400) * 1'000'000);
  }
  for (const double micros : {1e6, 1e3, 1.0, 1e-3}) {
    if (count * micros > 4e14 && count * micros < 4e15) {
      return FromMicros(std::llround(count * micros));
    }
  }
  return std::nullopt;
}

std::optional<DateOrder> OrderOf(const WrittenDate& date) {
  if (!date.either_order || (date.day > 12) == (date.month > 12)) return std::nullopt;
  return date.day > 12 ? DateOrder::kDayFirst : DateOrder::kMonthFirst;
}

// Sign, digits with their marks, exponent and unit.
std::optional<Regex::Groups> SplitFigure(std::string_view text) {
  static const Regex figure(
      R"(^([-+\x{2212}]?)((?:[\d.,]|[' \x{a0}\x{202f}]\d{3})+)([eE][-+]?\d+)?)"
      R"([ \x{a0}]*([\pL%][\pL/]*)?$)");
  return figure.Find(text);
}

// `digits` as a program would write them. Nothing if its groups are not thousands.
std::optional<std::string> Ungroup(std::string_view digits, char mark) {
  static const Regex grouped(R"(^(?:\d*|[1-9]\d{0,2}(?:\D\d{3})+)$)");
  const std::string_view whole = digits.substr(0, digits.find(mark));
  if (!grouped.Find(whole)) return std::nullopt;
  std::string plain(whole);
  std::erase_if(plain, [](char c) { return c < '0' || c > '9'; });
  if (whole.size() < digits.size()) plain.append(".").append(digits.substr(whole.size() + 1));
  return ParseNumber(plain) ? std::optional(plain) : std::nullopt;
}

}  // namespace

std::optional<DateOrder> EvidentDateOrder(std::string_view text) {
  if (text.substr(0, 3).find_first_of("-/") == std::string_view::npos) return std::nullopt;
  const std::string lower = Lower(text);
  const auto date = SplitDate(lower);
  return date ? OrderOf(*date) : std::nullopt;
}

TimePoint ReadSpelledTime(std::string_view text, std::optional<DateOrder> order,
                          std::string_view place) {
  if (const auto time = ParseTime(text)) return *time;
  const std::string lower = Lower(Trim(text));
  if (auto date = SplitDate(lower)) {
    if (!order) order = OrderOf(*date);
    if (date->either_order && !order && date->day != date->month) {
      throw InputError(place, {Quote(text) + " is ambiguous: its day or its month may be first",
                               "say which with --date-order dmy or --date-order mdy"});
    }
    if (date->either_order && order == DateOrder::kMonthFirst) std::swap(date->day, date->month);
    if (const auto time = ToTime(*date)) return *time;
  }
  std::string count = lower;
  if (const std::size_t comma = count.find(','); comma != std::string::npos) count[comma] = '.';
  if (const auto time = FromCount(ParseNumber(count).value_or(0))) return *time;
  throw InputError(place, {Quote(text) + " is not a date and time",
                           "write it in ISO 8601, like 2026-03-01T02:00:00Z"});
}

std::optional<char> EvidentDecimalMark(std::string_view text) {
  const auto parts = SplitFigure(text);
  if (!parts) return std::nullopt;
  const bool point = Ungroup((*parts)[2], '.').has_value();
  if (point == Ungroup((*parts)[2], ',').has_value()) return std::nullopt;
  return point ? '.' : ',';
}

Figure ReadSpelledFigure(std::string_view text, std::optional<char> mark, std::string_view place) {
  if (const auto plain = ParseNumber(text); plain && mark != ',') return {*plain};
  if (!mark) mark = EvidentDecimalMark(text);
  const auto parts = SplitFigure(text);
  if (const auto digits = parts ? Ungroup((*parts)[2], mark.value_or('.')) : std::nullopt) {
    if (!mark && text.find(',') != std::string_view::npos) {
      throw InputError(place, {Quote(text) + " is ambiguous: its comma may be the decimal mark",
                               "say which mark is with --decimal comma or --decimal point"});
    }
    const bool negative = !(*parts)[1].empty() && (*parts)[1] != "+";
    if (const auto size = ParseNumber(*digits + std::string((*parts)[3]))) {
      return {negative ? -*size : *size, std::string((*parts)[4])};
    }
  }
  throw InputError(place, {fmt::format("{} is not a number{}", Quote(text),
                                       mark == ',' ? " with a decimal comma" : ""),
                           "correct it, or leave it empty and give an outcome such as failed"});
}

std::string Quote(std::string_view text) {
  constexpr std::size_t kShown = 60;
  return fmt::format("\"{}{}\"", text.substr(0, kShown), text.size() > kShown ? "..." : "");
}

}  // namespace benchwatch
