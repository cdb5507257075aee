#pragma once

#include <set>
#include <string>
#include <vector>

#include "core/json/json.h"

namespace benchwatch {

// The path of a file that record.py made with the release's programs.
std::string ReleaseFile(const std::string& name);

// One JSON value for each line of `text`.
std::vector<Json> JsonLines(const std::string& text);

// The same for the lines of a ReleaseFile.
std::vector<Json> ReleaseLines(const std::string& name);

// Expects `today` to have every field of `released`, with the same value. It may have further
// fields. A field whose name is in `varying` must only have the same type. `path` names the values
// in a failure.
void ExpectKeeps(const Json& released, const Json& today, const std::string& path,
                 const std::set<std::string>& varying = {});

}  // namespace benchwatch
