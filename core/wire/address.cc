#include "core/wire/address.h"

#include <fmt/core.h>

#include <cerrno>

#include "core/base/files.h"
#include "core/base/machine.h"
#include "core/base/unix_socket.h"

namespace benchwatch {
namespace {

Address ReadAddress(const Settings& settings, const std::string& text) {
  constexpr std::string_view kScheme = "unix:";
  const bool has_scheme = text.starts_with(kScheme);
  std::string path = has_scheme ? text.substr(kScheme.size()) : text;
  const bool is_path =
      has_scheme || (text.find('/') != std::string::npos && text.find("://") == std::string::npos);
  if (path.empty() || !is_path) {
    throw settings.Mistake(
        "server", {.cause = fmt::format("\"{}\" is not a Unix socket, and the daemon listens on "
                                        "nothing else",
                                        text),
                   .remedy = "write it like " + AddressInFolder(kDaemonStateFolder).ToString()});
  }
  if (path.starts_with("///")) path.erase(0, 2);
  return {path};
}

}  // namespace

Address AddressInFolder(const std::string& state_folder) {
  return {AbsolutePath(fmt::format("{}/{}", state_folder, kSocketName))};
}

std::optional<Address> ChosenAddress(const Settings& settings) {
  if (const auto text = settings.Text("server")) return ReadAddress(settings, *text);
  constexpr const char* kVariable = "BENCHWATCH_SERVER";
  if (const auto text = EnvironmentVariable(kVariable)) {
    return ReadAddress(Settings(kVariable), *text);
  }
  return std::nullopt;
}

std::string WhyUnreachable(const Address& address) {
  switch (const int error = ProbeSocket(address.socket_path)) {
    case 0:
      return "";
    case ENOENT:
      return "no such socket";
    case ECONNREFUSED:
      return "nothing is listening";
    case EACCES:
      return "permission denied; only the daemon's user and group may connect";
    default:
      return SystemMessage(error);
  }
}

Error UnreachableError(const std::string& tried) {
  return Error(
      {fmt::format("cannot reach a daemon at {}; start one with `benchwatch local` or "
                   "benchwatchd, or name another with --server",
                   tried)});
}

}  // namespace benchwatch
