#pragma once

#include <functional>
#include <memory>
#include <string>

#include "core/base/clock.h"
#include "core/base/log.h"
#include "daemon/queries/queries.h"
#include "daemon/store/read_pool.h"
#include "daemon/store/store_state.h"
#include "daemon/web/http.h"

namespace benchwatch::daemon {

struct WebSettings {
  std::string host;
  int port = 0;  // 0 picks a free one.
  bool per_series_metrics = true;
  // The server uses TLS if these PEM files are given. The first may hold a chain.
  std::string certificate_file;
  std::string key_file;
  bool needs_token = false;
  // The host, without a port, by which a proxy in front is known. Where no token is needed, a
  // request must name this host or loopback, so that no other site can read through a browser.
  std::string public_host;
  Duration silent_after = std::chrono::seconds(45);  // Since the last heartbeat.
};

// What the dashboard uses. All of it must outlive the server, and is called from its threads.
struct WebContext {
  ReadPool& readers;
  const Queries& queries;
  const Clock& clock;
  const Log& log;
  std::function<bool(const std::string& token)> may_read;
  std::function<std::size_t()> waiting_writes;
  std::function<StoreState()> store_state = [] { return StoreState(); };
  // The name of a token that is valid and has the admin role. Empty for any other.
  std::function<std::string(const std::string& token)> admin_name = [](const std::string&) {
    return std::string();
  };
  // Carries out a decision as the command does, and returns once it is on disk.
  std::function<Action(const Action&)> act;
};

// Serves the dashboard, /metrics and /healthz on threads of its own. It changes nothing, except by
// passing on the decisions of an admin who has signed in.
class WebServer {
 public:
  // Throws Error if it cannot listen. It never shares a port with another process.
  WebServer(const WebSettings& settings, WebContext context);
  // Waits for the requests in progress.
  ~WebServer();

  [[nodiscard]] int port() const { return server_.port(); }

  // Changes the two settings that need no restart. Thread-safe.
  void Configure(const std::string& public_host, bool per_series_metrics);

 private:
  class Site;
  std::unique_ptr<Site> site_;
  HttpServer server_;
};

}  // namespace benchwatch::daemon
