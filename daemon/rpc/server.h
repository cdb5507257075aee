#pragma once

#include <functional>
#include <future>
#include <memory>
#include <vector>

#include "core/base/log.h"
#include "core/model/agent_terms.h"
#include "core/rpc/address.h"
#include "daemon/access/rate_limiter.h"
#include "daemon/access/tls.h"
#include "daemon/access/token_manager.h"
#include "daemon/store/read_pool.h"
#include "daemon/store/writer.h"
#include "daemon/watch/queries.h"
#include "daemon/watch/watcher.h"

namespace grpc {
class Server;
class Service;
}  // namespace grpc

namespace benchwatch::daemon {

// What the services work with. All of it must outlive the server.
struct ServerContext {
  Writer& writer;
  Watcher& watcher;
  ConnectedAgents& agents;
  TokenManager& tokens;
  RateLimiter& throttle;
  ReadPool& readers;
  const Queries& queries;
  const Clock& clock;
  const Log& log;
  AgentTerms terms;
  // Called on the writer's thread, once the write that has them is on disk.
  std::function<void(const Effects&)> on_effects;
  std::function<std::vector<ChannelState>(const std::string& name)> test_channels;
  std::function<std::string()> store_problem;
  std::string spare_file;  // Where a backup is made.
  // The server sets these two, for those who are given a token.
  std::shared_future<std::string> public_address;  // Its port is known only once it listens.
  std::string authority;
};

struct Listeners {
  Address socket;
  std::optional<Endpoint> tcp;  // With port 0, any that is free.
  std::optional<Tls> tls;       // It may be absent only on loopback.
};

// Serves agents and clients for as long as it lives. Only the socket's owner and group can connect
// to it, and every call over TCP needs a token.
class Server {
 public:
  // Throws Error if it cannot listen, or if something already does.
  Server(const Listeners& listeners, ServerContext context);

  // Ends every call, and waits for their writes.
  ~Server();

 private:
  std::promise<std::string> public_address_;
  ServerContext context_;
  std::vector<std::unique_ptr<grpc::Service>> services_;
  std::unique_ptr<grpc::Server> server_;
};

}  // namespace benchwatch::daemon
