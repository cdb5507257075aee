#include "agent/watch/log_line.h"

#include <algorithm>
#include <array>
#include <ctime>
#include <string>

#include "core/base/regex.h"
#include "core/base/text.h"
#include "core/base/time_text.h"

namespace benchwatch::agent {
namespace {

// A priority is eight times the facility plus the level, and the kernel's facility is 0.
constexpr std::int64_t kFirstUserPriority = 8;
// This many microseconds are over a century, and no sum with a time overflows.
constexpr std::int64_t kLongestUptime = std::int64_t{1} << 52;

// Removes what `prefix` matches at the start of `text`.
std::optional<Regex::Groups> TakePrefix(const Regex& prefix, std::string_view& text) {
  std::optional<Regex::Groups> groups = prefix.Find(text);
  if (groups) text.remove_prefix(groups->front().size());
  return groups;
}

// Removes "<3>" or "kern  :err   : ". Returns false if that names a facility of user programs.
bool TakeFacility(std::string_view& text) {
  static const Regex facility(
      R"(^(?:<(\d{1,3})>(?:1 )?|([a-z0-9]+) *:(?:emerg|alert|crit|err|warn|notice|info|debug) *: ))");
  const auto groups = TakePrefix(facility, text);
  if (!groups) return true;
  const auto priority = ParseInteger(groups->at(1));
  return priority ? *priority < kFirstUserPriority : groups->at(2) == "kern";
}

// Removes the brackets with an uptime, a date or a thread's id that dmesg and the kernel write.
void TakeBrackets(std::string_view& text, LogLine& line) {
  static const Regex brackets(
      R"(^\[ *(?:(\d{1,9})\.(\d{6})|(\w{3} \w{3} +\d+ [\d:]{8} \d{4})|[+\d][\d. <>]*|[TC]\d+|)"
      R"(\w{3} ?\d+ \d\d:\d\d)\] *)");
  while (const auto groups = TakePrefix(brackets, text)) {
    if (const auto seconds = ParseInteger(groups->at(1))) {
      line.uptime = std::chrono::seconds(*seconds) + Duration(*ParseInteger(groups->at(2)));
    }
    if (!groups->at(3).empty()) line.date = groups->at(3);
  }
}

std::optional<TimePoint> ParseLocalTime(const std::string& text, const char* format, int year) {
  std::tm fields{};
  fields.tm_year = year;
  if (strptime(text.c_str(), format, &fields) == nullptr) return std::nullopt;
  fields.tm_isdst = -1;
  return TimePoint(std::chrono::seconds(std::mktime(&fields)));
}

}  // namespace

std::optional<KmsgRecord> ParseKmsgRecord(std::string_view text) {
  const std::size_t end = text.find(';');
  if (end == std::string_view::npos) return std::nullopt;
  std::string_view header = text.substr(0, end);
  std::array<std::int64_t, 3> numbers{};
  for (std::int64_t& number : numbers) {
    const std::string_view field = header.substr(0, header.find(','));
    number = ParseInteger(field).value_or(-1);
    if (number < 0 || number > kLongestUptime) return std::nullopt;
    header.remove_prefix(std::min(field.size() + 1, header.size()));
  }
  // Further lines of a record hold its properties, such as " SUBSYSTEM=pci".
  const std::string_view body = text.substr(end + 1);
  return KmsgRecord{.is_from_kernel = numbers[0] < kFirstUserPriority,
                    .sequence = numbers[1],
                    .uptime = Duration(numbers[2]),
                    .message = body.substr(0, body.find('\n'))};
}

std::optional<LogLine> ParseLogLine(std::string_view text) {
  constexpr std::string_view kUtf8Mark = "\xEF\xBB\xBF";
  if (text.starts_with(kUtf8Mark)) text.remove_prefix(kUtf8Mark.size());
  if (const auto record = ParseKmsgRecord(text)) {
    if (!record->is_from_kernel) return std::nullopt;
    return LogLine{.uptime = record->uptime, .message = record->message};
  }
  static const Regex date(
      R"(^(\w{3} +\d+ [\d:]{8}|\d{4}-\d\d-\d\d[T ][\d:]{8}(?:[.,]\d+)?(?:Z|[+-][\d:]+)?)(?:\.\d+)? +)");
  // The host's name, and the tag that syslog gives to the kernel's lines.
  static const Regex tag(R"(^(?:\S*[^\s:] )?(?:kern\.\w+ )?kernel(?::| - - -) +)");

  if (!TakeFacility(text)) return std::nullopt;
  LogLine line;
  if (const auto groups = TakePrefix(date, text)) line.date = groups->at(1);
  // Of the programs that begin a line with a date, only dmesg puts a comma in it.
  const bool is_syslog = !line.date.empty() && line.date.find(',') == std::string_view::npos;
  if (!is_syslog) TakeBrackets(text, line);
  if (!TakePrefix(tag, text) && is_syslog) return std::nullopt;
  TakeBrackets(text, line);
  line.message = text;
  return line;
}

std::optional<TimePoint> ParseLogDate(std::string_view date, TimePoint now) {
  constexpr std::size_t kEndOfIsoSeconds = 19;
  std::string text(date);
  if (text.find('-') == 4) {
    std::ranges::replace(text, ',', '.');
    if (text.find_first_of("Z+-", kEndOfIsoSeconds) != std::string::npos) return ParseTime(text);
    std::ranges::replace(text, 'T', ' ');
    return ParseLocalTime(text, "%Y-%m-%d %H:%M:%S", 0);
  }
  if (const auto time = ParseLocalTime(text, "%a %b %d %H:%M:%S %Y", 0)) return time;
  const TimePoint latest = now + std::chrono::days(1);
  const std::chrono::year_month_day day(std::chrono::floor<std::chrono::days>(latest));
  const int year = static_cast<int>(day.year()) - 1900;
  const auto time = ParseLocalTime(text, "%b %d %H:%M:%S", year);
  return time > latest ? ParseLocalTime(text, "%b %d %H:%M:%S", year - 1) : time;
}

}  // namespace benchwatch::agent
