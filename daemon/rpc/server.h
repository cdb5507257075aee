#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "core/base/log.h"
#include "core/model/agent_terms.h"
#include "core/rpc/address.h"
#include "daemon/access/rate_limiter.h"
#include "daemon/access/tls.h"
#include "daemon/access/token_manager.h"
#include "daemon/ingest/processor.h"
#include "daemon/queries/queries.h"

namespace grpc {
class Server;
class Service;
}  // namespace grpc

namespace benchwatch::daemon {

// How another machine reaches the daemon. Both are empty if it does not listen on TCP.
struct PublicAddress {
  std::string server;  // A list is separated by commas.
  std::string authority;
};

// What the services of every RpcServer share. It must outlive the servers.
struct ServerContext {
  Writer& writer;
  Processor& processor;
  ConnectedAgents& agents;
  TokenManager& tokens;
  RateLimiter& rate_limiter;
  ReadPool& readers;
  const Queries& queries;
  const Clock& clock;
  const Log& log;
  // Called on the writer's thread, once the write that caused the effects is on disk.
  std::function<void(const Effects&)> on_effects;
  std::function<std::vector<ChannelState>(const std::string& name)> test_channels;
  std::function<std::string()> store_problem;
  std::function<PublicAddress()> public_address;
  std::string backup_file;  // Where a backup is made, while `backup_mutex` is held.
  mutable std::mutex backup_mutex;

  // Returns once `write` is on disk and its effects have been applied.
  void Commit(const std::function<void(Store&, Effects&)>& write) const {
    Effects effects;
    writer.Commit([&](Store& store) { write(store, effects); }, [&] { on_effects(effects); });
  }

  // Carries out a person's decision, whichever way it has come. Throws InputError if it cannot.
  [[nodiscard]] Action Act(const Action& action) const {
    Action done;
    Commit([&](Store& store, Effects& effects) { done = processor.Act(store, action, effects); });
    return done;
  }

  // Has the agents of `tokens_to_rotate` get their orders anew.
  void SendRotationOrders(const std::vector<Token>& tokens_to_rotate) const {
    if (tokens_to_rotate.empty()) return;
    const auto request = [&tokens_to_rotate](WriteTransaction& transaction) {
      for (const Token& token : tokens_to_rotate) transaction.requested_hosts.insert(token.name);
    };
    Commit([&](Store& store, Effects& effects) { processor.Write(store, request, effects); });
  }
};

// Serves agents and clients at one address, for as long as it lives. Only a Unix socket's owner and
// group can connect to it, and every call over TCP needs a token.
class RpcServer {
 public:
  // Port 0 picks a free port. Beyond loopback, TCP needs `tls`. Throws Error if it cannot listen.
  RpcServer(const Address& address, const std::optional<Tls>& tls, const ServerContext& context);
  // Ends every call, and waits for their writes.
  ~RpcServer();

  [[nodiscard]] int port() const { return port_; }

 private:
  std::vector<std::unique_ptr<grpc::Service>> services_;
  std::unique_ptr<grpc::Server> server_;
  int port_ = 0;
};

}  // namespace benchwatch::daemon
