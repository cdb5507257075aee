#include "daemon/web/run_range.h"

#include <fmt/core.h>

#include "core/base/text.h"
#include "core/base/time_text.h"

namespace benchwatch::daemon {

std::optional<RunPlace> ParsePlace(const std::string& text, std::int64_t sequence) {
  const std::size_t comma = text.find(',');
  const auto time = ParseTime(text.substr(0, comma));
  if (comma != std::string::npos) sequence = ParseInteger(text.substr(comma + 1)).value_or(-1);
  return time && sequence >= 0 ? std::optional(RunPlace{*time, sequence}) : std::nullopt;
}

std::optional<RunPlace> PlaceInParam(const HttpRequest& request, const std::string& name,
                                     std::int64_t sequence) {
  const std::string text = request.Param(name);
  if (text.empty()) return std::nullopt;
  if (const auto place = ParsePlace(text, sequence)) return place;
  throw InputError(name, {fmt::format("\"{}\" is not a time", text),
                          "write it as 2026-03-01 or 2026-03-01T02:00:00Z"});
}

bool IsWholeDay(const std::string& text) {
  return text.find_first_of(":,") == std::string::npos && ParseTime(text);
}

RunRange ReadRunRange(const PageContext& context) {
  const HttpRequest& request = context.request;
  RunRange range;
  if (const std::string last = request.Param("last"); !last.empty()) {
    const auto length = ParseDuration(last);
    if (!length) {
      throw InputError("last", {fmt::format("\"{}\" is not a duration", last), "write 12h or 7d"});
    }
    range.first.time = context.now - *length;
  }
  range.first = PlaceInParam(request, "from", range.first.sequence).value_or(range.first);
  range.last = PlaceInParam(request, "to", range.last.sequence).value_or(range.last);
  if (IsWholeDay(request.Param("to"))) range.last.time += std::chrono::days(1) - Duration(1);
  if (range.first <= range.last) return range;
  throw InputError("to",
                   {fmt::format("the range would begin at {} UTC and end at {} UTC",
                                FormatSeconds(range.first.time), FormatSeconds(range.last.time)),
                    "give the earlier time as from, and the later one as to"});
}

}  // namespace benchwatch::daemon
