#pragma once

#include <optional>
#include <string>

#include "core/config/settings.h"
#include "core/os/network.h"

namespace benchwatch {

// Where the daemon keeps its data and its socket unless it is told otherwise.
inline constexpr const char* kDaemonStateFolder = "/var/lib/benchwatch";
inline constexpr const char* kSocketName = "benchwatch.sock";

// Where a daemon listens, and the credentials for calling it.
struct Address {
  std::string socket_path;  // Empty for TCP, which uses the other three fields.
  Endpoint endpoint;
  std::string token;
  std::string authority;  // PEM. If it is empty, the system's authorities are trusted.

  [[nodiscard]] bool IsTcp() const { return socket_path.empty(); }
  [[nodiscard]] bool UsesTls() const {
    return IsTcp() && (!authority.empty() || !endpoint.IsLoopback());
  }
  [[nodiscard]] std::string ToString() const {
    return IsTcp() ? endpoint.ToString() : "unix:" + socket_path;
  }
};

// The address of a daemon that has this state folder and no other configuration.
Address AddressInFolder(const std::string& state_folder);

// From the settings "server", "token_file" and "authority", or else from BENCHWATCH_SERVER,
// BENCHWATCH_TOKEN and BENCHWATCH_AUTHORITY. Nothing if no server is named. Throws InputError.
std::optional<Address> ChosenAddress(const Settings& settings);

// A file with a server, a token and an authority, such as `benchwatch invite` writes. Reading
// throws InputError.
std::string AddressFileText(const Address& address);
Address ReadAddressFile(const Settings& file);

// Says in a few words why no connection to `address` can be made. Empty if one can.
std::string WhyUnreachable(const Address& address);

// One line that names the addresses `tried`, and says what to do.
Error UnreachableError(const std::string& tried);

}  // namespace benchwatch
