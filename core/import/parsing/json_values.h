#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "core/import/parsing/source.h"
#include "core/json/json.h"

namespace benchwatch {

// Whether `text` begins as a JSON object or a list of them does, and a log line does not.
bool BeginsJson(std::string_view text);

// Whether the file's name promises that it holds result lines and nothing else.
bool IsNamedAsLines(const Source& source);

// Gives `take` each JSON value that begins a line, with `source` moved to that line. Log lines
// between them are passed over. A bare NaN, Infinity, nan or inf reads as null.
void ForEachJsonValue(Source& source, const std::function<void(const Json&)>& take);

// Whether `object` has such a member, other than null.
bool Has(const Json& object, const std::string& name);

// Nothing if there is no such member. Throws InputError if it is no time.
std::optional<TimePoint> TimeIn(const Json& object, const std::string& name, const Source& source);

// The member `name` of `object`. These throw InputError unless it is a number, or a list of them.
double NumberIn(const Json& object, const std::string& name, const Source& source);
std::vector<double> NumbersIn(const Json& object, const std::string& name, const Source& source);

}  // namespace benchwatch
