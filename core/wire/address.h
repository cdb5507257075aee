#pragma once

#include <string>

#include "core/base/settings.h"

namespace benchwatch {

// Where the daemon keeps its data and its socket unless it is told otherwise.
inline constexpr const char* kDaemonStateFolder = "/var/lib/benchwatch";
inline constexpr const char* kSocketName = "benchwatch.sock";

// Where a daemon listens.
struct Address {
  std::string socket_path;

  [[nodiscard]] std::string ToString() const { return "unix:" + socket_path; }
};

// The address of a daemon that has this state folder and no other configuration.
Address AddressInFolder(const std::string& state_folder);

// The setting "server", or else BENCHWATCH_SERVER, if there is one. Throws InputError for anything
// but "unix:PATH" or a path.
std::optional<Address> ChosenAddress(const Settings& settings);

// Why nothing answers at `address`, in a few words. Empty if something does.
std::string WhyUnreachable(const Address& address);

// One line that names the addresses `tried`, and says what to do.
Error UnreachableError(const std::string& tried);

}  // namespace benchwatch
