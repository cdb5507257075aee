#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace benchwatch {

std::string_view Version();
std::string HostName();

// Nothing if the variable is unset or empty.
std::optional<std::string> EnvironmentVariable(const char* name);

// Our other programs are beside this one, and our loadable backends in ../lib/benchwatch.
std::string SiblingProgram(std::string_view name);
std::string BackendFolder();

}  // namespace benchwatch
