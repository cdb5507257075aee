#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/time.h"
#include "core/os/descriptor.h"

namespace benchwatch {

struct Endpoint {
  std::string host;  // A name or an address, without brackets.
  int port = 0;

  [[nodiscard]] std::string ToString() const;
  [[nodiscard]] bool IsLoopback() const;
  [[nodiscard]] bool IsEverywhere() const { return host == "0.0.0.0" || host == "::"; }
};

// "lab:7411", "10.0.0.1:7411" or "[::1]:7411".
std::optional<Endpoint> ParseEndpoint(std::string_view text);

bool IsIpAddress(const std::string& host);

// The addresses of this machine's interfaces.
std::vector<std::string> LocalAddresses();

// `wanted`, if nothing listens on that port of loopback now, and otherwise some port where nothing
// does.
int FindFreePort(int wanted);

// Reads and writes on it also give up after `timeout`. Throws Error with the reason.
Descriptor Connect(const Endpoint& endpoint, Duration timeout);

}  // namespace benchwatch
