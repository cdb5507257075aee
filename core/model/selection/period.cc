#include "core/model/selection/period.h"

#include <fmt/core.h>

#include "core/base/text.h"
#include "core/base/time_text.h"

namespace benchwatch {

std::optional<TimePoint> ReadMoment(const Settings& settings, const std::string& key, TimePoint now,
                                    Counted counted) {
  const std::optional<std::string> text = settings.Text(key);
  if (!text) return std::nullopt;
  if (const auto time = ParseTime(*text)) return time;
  if (Lower(Trim(*text)) == "now") return now;
  if (const auto length = ParseDuration(*text)) {
    return counted == Counted::kBack ? now - *length : now + *length;
  }
  throw settings.Mistake(
      key, {fmt::format("\"{}\" is not an ISO 8601 time or a length of time", *text),
            fmt::format("write it like 2026-03-01 or 2026-03-01T02:00Z, or like 7d or 12h for that "
                        "long {}",
                        counted == Counted::kBack ? "ago" : "from now")});
}

Period ReadPeriod(const Settings& settings, TimePoint now) {
  const Period period{ReadMoment(settings, "since", now), ReadMoment(settings, "until", now)};
  if (period.since && period.until && *period.until <= *period.since) {
    throw settings.Mistake("until",
                           {fmt::format("the period would begin at {} UTC and end at {} UTC",
                                        FormatSeconds(*period.since), FormatSeconds(*period.until)),
                            "give the earlier time as since, and a later one as until"});
  }
  return period;
}

}  // namespace benchwatch
