#pragma once

#include <string>
#include <string_view>

#include "core/base/time.h"
#include "core/os/descriptor.h"

namespace benchwatch {

// The longest path that a Unix socket can have.
inline constexpr std::size_t kLongestSocketPath = 107;

// Returns 0 if something accepts connections at `path`, and otherwise the errno that says why not.
int ProbeSocket(const std::string& path);

// Makes connecting, reading and writing on a socket of any family give up after `timeout`.
void SetTimeout(const Descriptor& socket, Duration timeout);

// Sends `request`, shuts the sending side down, and returns all that comes back. Throws Error if
// nothing does.
std::string AskSocket(const std::string& path, std::string_view request, Duration timeout);

}  // namespace benchwatch
