#pragma once

#include <string>

namespace benchwatch {

// The longest path that a Unix socket can have.
inline constexpr std::size_t kLongestSocketPath = 107;

// 0 if something accepts connections at `path`; otherwise the errno that says why not.
int ProbeSocket(const std::string& path);

}  // namespace benchwatch
