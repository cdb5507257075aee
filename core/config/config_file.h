#pragma once

#include <string>
#include <string_view>

#include "core/config/settings.h"

namespace benchwatch {

// Reads TOML. Throws InputError, with the file and line, if it cannot.
Settings ReadConfigFile(const std::string& path);

// The same for text in memory; `name` stands for the file in errors.
Settings ParseConfig(std::string_view text, const std::string& name);

}  // namespace benchwatch
