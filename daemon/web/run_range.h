#pragma once

// The params that choose runs of a series.

#include <optional>
#include <string>

#include "daemon/store/overview/trace_queries.h"
#include "daemon/web/pages.h"

namespace benchwatch::daemon {

// Reads a place as FormatPlace writes it, or a time, which then gets `sequence`.
std::optional<RunPlace> ParsePlace(const std::string& text, std::int64_t sequence);

// The same for the param `name`. Nothing if it is absent. Throws InputError if it is wrong.
std::optional<RunPlace> PlaceInParam(const HttpRequest& request, const std::string& name,
                                     std::int64_t sequence);

// Whether `text` is a date without a time of day. As the end of a range, it means that whole day.
bool IsWholeDay(const std::string& text);

// Reads `last`, `from` and `to`. Throws InputError, also if the range ends before it begins.
RunRange ReadRunRange(const PageContext& context);

}  // namespace benchwatch::daemon
