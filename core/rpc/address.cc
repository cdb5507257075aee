#include "core/rpc/address.h"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>

#include "core/base/text.h"
#include "core/config/secrets.h"
#include "core/os/descriptor.h"
#include "core/os/environment.h"
#include "core/os/unix_socket.h"
#include "core/tls/certificates.h"

namespace benchwatch {
namespace {

Address ReadServer(const Settings& settings) {
  constexpr std::string_view kScheme = "unix:";
  const std::string text = settings.RequiredText("server", "lab:7411");
  const bool has_scheme = text.starts_with(kScheme);
  if (const auto endpoint = ParseEndpoint(text); endpoint && !has_scheme)
    return {.endpoint = *endpoint};
  std::string path = has_scheme ? text.substr(kScheme.size()) : text;
  const bool is_path =
      has_scheme || (text.find('/') != std::string::npos && text.find("://") == std::string::npos);
  if (path.empty() || !is_path) {
    throw settings.Mistake(
        "server", {fmt::format("\"{}\" is not a daemon's address", text),
                   "write it like lab:7411 or " + AddressInFolder(kDaemonStateFolder).ToString()});
  }
  if (path.starts_with("///")) path.erase(0, 2);
  return {path};
}

// `settings` if it has `key`, and otherwise the value of `variable` under that key.
Settings OrVariable(const Settings& settings, const std::string& key, const char* variable) {
  if (settings.Has(key)) return settings;
  Settings from_environment(variable);
  if (const auto value = EnvironmentVariable(variable)) from_environment.Set(key, *value);
  return from_environment;
}

// It is given as PEM text, or as a file of that.
std::string ReadAuthority(const Settings& settings) {
  std::string pem = settings.Text("authority").value_or("");
  if (pem.empty()) return pem;
  if (pem.find("-----BEGIN") == std::string::npos) pem = *ReadSecretFile(settings, "authority");
  if (ReadCertificate(pem)) return pem;
  throw settings.Mistake("authority", {"this is not a certificate",
                                       "give a PEM file, or its text with the line ends"});
}

std::string CheckedToken(std::string_view text, const Settings& source, const char* key) {
  const std::string_view token = Trim(text);
  if (std::ranges::all_of(token, [](char c) { return c > ' ' && c <= '~'; }))
    return std::string(token);
  throw source.Mistake(key, {"this is not a token", "give only the one word that begins with bw_"});
}

}  // namespace

Address AddressInFolder(const std::string& state_folder) {
  return {AbsolutePath(fmt::format("{}/{}", state_folder, kSocketName))};
}

std::optional<Address> ChosenAddress(const Settings& settings) {
  const Settings server = OrVariable(settings, "server", "BENCHWATCH_SERVER");
  if (!server.Has("server")) return std::nullopt;
  Address address = ReadServer(server);
  if (!address.IsTcp()) return address;
  const Settings token = OrVariable(settings, "token_file", "BENCHWATCH_TOKEN");
  address.token = CheckedToken(
      (settings.Has("token_file") ? ReadSecretFile(token, "token_file") : token.Text("token_file"))
          .value_or(""),
      token, "token_file");
  address.authority = ReadAuthority(OrVariable(settings, "authority", "BENCHWATCH_AUTHORITY"));
  return address;
}

std::string AddressFileText(const Address& address) {
  std::string text =
      fmt::format("server = \"{}\"\ntoken = \"{}\"\n", address.ToString(), address.token);
  if (!address.authority.empty()) {
    text += fmt::format("authority = '''\n{}\n'''\n", Trim(address.authority));
  }
  return text;
}

Address ReadAddressFile(const Settings& file) {
  Address address = ReadServer(file);
  address.token = CheckedToken(file.RequiredText("token", "bw_..."), file, "token");
  address.authority = ReadAuthority(file);
  return address;
}

std::string WhyUnreachable(const Address& address) {
  if (address.IsTcp()) {
    try {
      const Descriptor connection = Connect(address.endpoint, std::chrono::seconds(5));
      if (address.UsesTls()) Handshake(connection, address.endpoint.host, address.authority);
      return "";
    } catch (const Error& error) {
      return OneLine(error);
    }
  }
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
