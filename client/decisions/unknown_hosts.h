#pragma once

#include <string>
#include <vector>

namespace benchwatch::client {

// The names and patterns in the valid host list `list` that match none of `hosts`, which are
// sorted. Each name of a range counts by itself.
std::vector<std::string> UnknownHosts(const std::string& list,
                                      const std::vector<std::string>& hosts);

}  // namespace benchwatch::client
