#include "core/rpc/address.h"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <span>

#include "core/base/collect.h"
#include "core/base/text.h"
#include "core/config/secrets.h"
#include "core/os/descriptor.h"
#include "core/os/environment.h"
#include "core/os/unix_socket.h"
#include "core/tls/certificates.h"

namespace benchwatch {
namespace {

constexpr std::string_view kUnixScheme = "unix:";

// Older agents read only "server" from an address file, and take no list there.
constexpr const char* kOtherServersKey = "other_servers";

std::optional<Address> ParseSingleAddress(std::string_view text) {
  const bool has_scheme = text.starts_with(kUnixScheme);
  if (const auto endpoint = ParseEndpoint(text); endpoint && !has_scheme)
    return Address{.endpoint = *endpoint};
  std::string path(has_scheme ? text.substr(kUnixScheme.size()) : text);
  const bool is_path =
      has_scheme || (text.find('/') != std::string::npos && text.find("://") == std::string::npos);
  if (path.empty() || !is_path) return std::nullopt;
  if (path.starts_with("///")) path.erase(0, 2);
  return Address{path};
}

bool BeginsAddress(std::string_view text) {
  return text.starts_with(kUnixScheme) || text.starts_with('/') || ParseEndpoint(text);
}

// A comma belongs to a socket's path unless another address follows it.
std::vector<std::string> SplitAddressList(const std::string& text) {
  std::vector<std::string> items;
  for (const std::string& piece : Split(text, ",")) {
    const std::string_view trimmed = Trim(piece);
    if (trimmed.empty()) continue;
    const bool continues_path = !items.empty() && !BeginsAddress(trimmed) &&
                                !ParseEndpoint(Trim(items.back())) &&
                                (items.back() + piece).find('/') != std::string::npos;
    if (continues_path) {
      items.back() += "," + piece;
    } else {
      items.push_back(piece);
    }
  }
  for (std::string& item : items) item = std::string(Trim(item));
  return items;
}

std::vector<std::string> AddressesIn(const Settings& settings, const std::string& key) {
  std::vector<std::string> all;
  for (const std::string& value : settings.List(key)) {
    for (std::string& item : SplitAddressList(value)) all.push_back(std::move(item));
  }
  return all;
}

// Adds the addresses in `key` to `daemons`, apart from those that it has.
void AddAddresses(const Settings& settings, const std::string& key, std::vector<Address>& daemons) {
  for (const std::string& item : AddressesIn(settings, key)) {
    const std::optional<Address> daemon = ParseSingleAddress(item);
    if (!daemon) {
      throw settings.Mistake(
          key, {fmt::format("\"{}\" is not a daemon's address", item),
                "write it like lab:7411 or " + AddressInFolder(kDaemonStateFolder).ToString()});
    }
    if (!daemons.empty() && daemons.front().IsTcp() != daemon->IsTcp()) {
      throw settings.Mistake(key, {"a list cannot have both Unix sockets and TCP addresses",
                                   "name every daemon as HOST:PORT, also the one on this machine"});
    }
    if (std::ranges::find(daemons, daemon->ToString(), &Address::ToString) == daemons.end()) {
      daemons.push_back(*daemon);
    }
  }
}

Address AsList(const std::vector<Address>& daemons) {
  Address list = daemons.front();
  for (const Address& daemon : std::span(daemons).subspan(1)) {
    list.alternatives.push_back({daemon.socket_path, daemon.endpoint});
  }
  return list;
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

std::vector<Address> Address::Each() const {
  std::vector<Address> daemons{{socket_path, endpoint, token, authority}};
  for (const Alternative& other : alternatives) {
    daemons.push_back({other.socket_path, other.endpoint, token, authority});
  }
  return daemons;
}

std::string Address::ToString() const {
  if (IsList()) return Join(Collect(Each(), &Address::ToString), ",");
  return IsTcp() ? endpoint.ToString() : "unix:" + socket_path;
}

Address ReadAddress(const Settings& settings, const std::string& key) {
  std::vector<Address> daemons;
  AddAddresses(settings, key, daemons);
  if (!daemons.empty()) return AsList(daemons);
  if (!settings.Has(key)) std::ignore = settings.RequiredText(key, "lab:7411");
  throw settings.Mistake(key, {key + " is empty", "give it a value, or leave it out"});
}

Address ReadTcpAddress(const Settings& settings, const std::string& key) {
  for (const std::string& item : AddressesIn(settings, key)) {
    if (ParseEndpoint(item) && !item.starts_with(kUnixScheme)) continue;
    throw settings.Mistake(
        key, {fmt::format("\"{}\" is not a host and a port", item), "write it like lab:7411"});
  }
  return ReadAddress(settings, key);
}

Address AddressInFolder(const std::string& state_folder) {
  return {AbsolutePath(fmt::format("{}/{}", state_folder, kSocketName))};
}

std::optional<Address> ChosenAddress(const Settings& settings) {
  const Settings server = OrVariable(settings, "server", "BENCHWATCH_SERVER");
  if (!server.Has("server")) return std::nullopt;
  Address address = ReadAddress(server, "server");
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
  const std::vector<std::string> servers = Collect(address.Each(), &Address::ToString);
  std::string text = fmt::format("server = \"{}\"\n", servers.front());
  if (address.IsList()) {
    text += fmt::format("{} = [\"{}\"]\n", kOtherServersKey,
                        Join({servers.begin() + 1, servers.end()}, "\", \""));
  }
  text += fmt::format("token = \"{}\"\n", address.token);
  if (!address.authority.empty()) {
    text += fmt::format("authority = '''\n{}\n'''\n", Trim(address.authority));
  }
  return text;
}

Address ReadAddressFile(const Settings& file) {
  std::vector<Address> daemons = ReadAddress(file, "server").Each();
  AddAddresses(file, kOtherServersKey, daemons);
  Address address = AsList(daemons);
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
