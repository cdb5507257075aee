#pragma once

#include <memory>
#include <mutex>

#include "core/os/state_folder.h"
#include "daemon/config.h"
#include "daemon/rpc/server.h"
#include "daemon/web/web_server.h"

namespace benchwatch::daemon {

Address SocketOf(const DaemonConfig& config, const StateFolder& folder);

// What a listener at `endpoint` uses. MakeOwnTls describes `shared_authority`. Throws Error.
std::optional<Tls> TlsFor(const Endpoint& endpoint, const DaemonConfig& config,
                          const StateFolder& folder, const std::string& shared_authority,
                          TimePoint now);

// The daemon's three servers: gRPC on the Unix socket, gRPC on TCP, and the dashboard.
class Listeners {
 public:
  Listeners(const StateFolder& folder, std::string shared_authority, const ServerContext& rpc,
            WebContext web)
      : folder_(folder),
        shared_authority_(std::move(shared_authority)),
        rpc_context_(rpc),
        web_context_(std::move(web)) {}

  // Restarts only the servers whose address or TLS settings have changed. Throws Error if one
  // cannot start. The old servers are then still running, except any whose port was needed;
  // applying the old config starts those again.
  void Apply(const DaemonConfig& config);

  // Thread-safe.
  [[nodiscard]] PublicAddress public_address() const;

 private:
  template <typename Server>
  struct Listener {
    std::string settings;  // Its address and TLS settings. Empty if the server is not running.
    std::shared_ptr<Server> server;
  };

  [[nodiscard]] std::optional<Tls> TlsAt(const Endpoint& endpoint,
                                         const DaemonConfig& config) const;
  [[nodiscard]] std::shared_ptr<WebServer> StartDashboard(const DaemonConfig& config) const;

  const StateFolder& folder_;
  std::string shared_authority_;
  const ServerContext& rpc_context_;
  WebContext web_context_;
  mutable std::mutex mutex_;  // Held while servers start, since they may be called at once.
  PublicAddress public_address_;
  Listener<WebServer> web_;
  Listener<RpcServer> tcp_;
  Listener<RpcServer> socket_;
};

}  // namespace benchwatch::daemon
