#pragma once

// Settings that describe another program's output, for `command` jobs and for result files. All
// throw InputError.

#include <optional>
#include <string>

#include "core/base/regex.h"
#include "core/config/settings.h"
#include "core/model/series.h"

namespace benchwatch {

// A list of NAME=VALUE.
TextMap ReadPairs(const Settings& settings, const std::string& key);

std::optional<Better> ReadBetter(const Settings& settings, const std::string& key);

// A regular expression with a group named "value". Its ^ and $ match at each line.
std::optional<Regex> ReadValuePattern(const Settings& settings, const std::string& key);

}  // namespace benchwatch
