#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/config/settings.h"
#include "core/os/network.h"

namespace benchwatch {

// Where the daemon keeps its data and its socket unless it is told otherwise.
inline constexpr const char* kDaemonStateFolder = "/var/lib/benchwatch";
inline constexpr const char* kSocketName = "benchwatch.sock";

// Where a daemon listens, and the credentials for calling it. It may be a list, of daemons that
// share a database and of which one leads. Those are all on TCP, or all on Unix sockets.
struct Address {
  struct Alternative {
    std::string socket_path;
    Endpoint endpoint;
  };

  std::string socket_path;  // Empty for TCP, which uses the next three fields.
  Endpoint endpoint;
  std::string token;
  std::string authority;  // PEM. If it is empty, the system's authorities are trusted.
  std::vector<Alternative> alternatives;  // The rest of a list.

  [[nodiscard]] bool IsList() const { return !alternatives.empty(); }
  [[nodiscard]] bool IsTcp() const { return socket_path.empty(); }
  // The daemons of a list may differ in this, so ask each of them.
  [[nodiscard]] bool UsesTls() const {
    return IsTcp() && (!authority.empty() || !endpoint.IsLoopback());
  }
  // A single address for each daemon, with the credentials.
  [[nodiscard]] std::vector<Address> Each() const;
  // A list is separated by commas.
  [[nodiscard]] std::string ToString() const;
};

// The address or list in `key`, without credentials. A list is a TOML array or is separated by
// commas, and repeats in it are dropped. Throws InputError.
Address ReadAddress(const Settings& settings, const std::string& key);

// The same for addresses that other machines are to use, which must be on TCP.
Address ReadTcpAddress(const Settings& settings, const std::string& key);

// The address of a daemon that has this state folder and no other configuration.
Address AddressInFolder(const std::string& state_folder);

// From the settings "server", "token_file" and "authority", or else from BENCHWATCH_SERVER,
// BENCHWATCH_TOKEN and BENCHWATCH_AUTHORITY. Nothing if no server is named. Throws InputError.
std::optional<Address> ChosenAddress(const Settings& settings);

// A file with a server, a token and an authority, such as `benchwatch invite` writes. Reading
// throws InputError.
std::string AddressFileText(const Address& address);
Address ReadAddressFile(const Settings& file);

// Says in a few words why no connection to a single `address` can be made. Empty if one can.
std::string WhyUnreachable(const Address& address);

// One line that names the addresses `tried`, and says what to do.
Error UnreachableError(const std::string& tried);

}  // namespace benchwatch
