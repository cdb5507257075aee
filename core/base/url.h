#pragma once

#include <map>
#include <string>

namespace benchwatch {

// A URL relative to the dashboard's root, without those `params` that are empty.
std::string Link(const std::string& path, const std::map<std::string, std::string>& params);

}  // namespace benchwatch
