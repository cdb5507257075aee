#include "daemon/listeners.h"

#include <fmt/core.h>

#include <filesystem>

#include "core/base/text.h"
#include "core/os/environment.h"

namespace benchwatch::daemon {
namespace {

std::string SocketSettings(const Address& socket) {
  std::error_code ignored;  // Starting the server reports a bad path.
  return "unix:" + std::filesystem::weakly_canonical(socket.socket_path, ignored).string();
}

std::string TcpSettings(const std::optional<Endpoint>& endpoint, const std::optional<Tls>& site) {
  if (!endpoint) return "";
  const Tls tls = site.value_or(Tls());
  return Join({endpoint->ToString(), tls.pair.certificate, tls.pair.key, tls.authority}, " ");
}

// The names that the config adds to the daemon's own certificate.
std::vector<std::string> PublicNames(const DaemonConfig& config) {
  std::vector<std::string> names{PublicHost(config)};
  if (!config.advertise) return names;
  for (const Address& daemon : config.advertise->Each()) names.push_back(daemon.endpoint.host);
  return names;
}

// Browsers, unlike our gRPC clients, check the names in the daemon's own certificate.
std::string DashboardSettings(const DaemonConfig& config) {
  if (!config.http || config.http->IsLoopback()) return TcpSettings(config.http, std::nullopt);
  const std::string names =
      Join({Join(PublicNames(config), " "), HostName(), Join(LocalAddresses(), " ")}, " ");
  return TcpSettings(config.http, config.site_tls) + (config.site_tls ? "" : names);
}

// A new server normally starts before the old one stops, but two cannot share a port.
template <typename Listener>
void FreeNeededPort(Listener& running, const std::string& settings, const DaemonConfig& config) {
  for (const auto& wanted : {config.grpc, config.http}) {
    if (!running.server || running.settings == settings) return;
    if (wanted && wanted->port == running.server->port()) running = {};
  }
}

template <typename Listener, typename Start>
Listener KeepOrStart(const Listener& running, const std::string& settings, const Start& start) {
  if (running.settings == settings) return running;
  return {settings, settings.empty() ? nullptr : start()};
}

std::string ReachableAt(const Endpoint& endpoint, int port) {
  return Endpoint{endpoint.IsEverywhere() ? HostName() : endpoint.host, port}.ToString();
}

}  // namespace

Address SocketOf(const DaemonConfig& config, const StateFolder& folder) {
  return config.socket.value_or(Address{folder.File(kSocketName)});
}

std::optional<Tls> TlsFor(const Endpoint& endpoint, const DaemonConfig& config,
                          const StateFolder& folder, const std::string& shared_authority,
                          TimePoint now) {
  if (config.site_tls || endpoint.IsLoopback()) return config.site_tls;
  std::vector<std::string> names = PublicNames(config);
  if (!endpoint.IsEverywhere()) names.push_back(endpoint.host);
  return MakeOwnTls(folder, names, now, shared_authority);
}

void Listeners::Apply(const DaemonConfig& config) {
  const Address path = SocketOf(config, folder_);
  const std::string tcp_settings = TcpSettings(config.grpc, config.site_tls);
  const std::string web_settings = DashboardSettings(config);
  FreeNeededPort(tcp_, tcp_settings, config);
  FreeNeededPort(web_, web_settings, config);

  // A server that stops waits for its calls, which may need the lock. So these outlive the lock.
  Listener<WebServer> web;
  Listener<RpcServer> tcp;
  Listener<RpcServer> socket;
  const std::lock_guard lock(mutex_);
  std::string authority = public_address_.authority;
  tcp = KeepOrStart(tcp_, tcp_settings, [&] {
    const std::optional<Tls> tls = TlsAt(*config.grpc, config);
    authority = tls ? tls->authority : "";
    return std::make_shared<RpcServer>(Address{.endpoint = *config.grpc}, tls, rpc_context_);
  });
  web = KeepOrStart(web_, web_settings, [&] { return StartDashboard(config); });
  socket = KeepOrStart(socket_, SocketSettings(path), [&] {
    return std::make_shared<RpcServer>(path, std::nullopt, rpc_context_);
  });

  std::swap(web_, web);
  std::swap(tcp_, tcp);
  std::swap(socket_, socket);
  public_address_ = {};
  if (config.grpc) public_address_ = {ReachableAt(*config.grpc, tcp_.server->port()), authority};
  if (config.advertise) public_address_.server = config.advertise->ToString();
  if (config.http) web_.server->Configure(PublicHost(config), config.per_series_metrics);
}

PublicAddress Listeners::public_address() const {
  const std::lock_guard lock(mutex_);
  return public_address_;
}

std::optional<Tls> Listeners::TlsAt(const Endpoint& endpoint, const DaemonConfig& config) const {
  return TlsFor(endpoint, config, folder_, shared_authority_, rpc_context_.clock.Now());
}

std::shared_ptr<WebServer> Listeners::StartDashboard(const DaemonConfig& config) const {
  const Endpoint& endpoint = *config.http;
  const bool exposed = !endpoint.IsLoopback();
  const Tls tls = exposed ? *TlsAt(endpoint, config) : Tls();
  auto server = std::make_shared<WebServer>(
      WebSettings{endpoint.host, endpoint.port, config.per_series_metrics, tls.certificate_file,
                  tls.key_file, /*needs_token=*/exposed, PublicHost(config)},
      web_context_);
  web_context_.log.Info(fmt::format("the dashboard is at {}://{}/", exposed ? "https" : "http",
                                    ReachableAt(endpoint, server->port())));
  return server;
}

}  // namespace benchwatch::daemon
