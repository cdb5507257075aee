#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "core/base/log.h"
#include "core/wire/address.h"
#include "core/wire/terms.h"
#include "daemon/store/writer.h"
#include "daemon/watch/queries.h"
#include "daemon/watch/watcher.h"

namespace grpc {
class Server;
class Service;
}  // namespace grpc

namespace benchwatch {

// What the services work with. All of it must outlive the server.
struct ServerContext {
  Writer& writer;
  Watcher& watcher;
  Roster& roster;
  const Queries& queries;
  const Log& log;
  AgentTerms terms;
  // Called on the writer's thread, once the write that has them is on disk.
  std::function<void(const Effects&)> on_effects;
};

// Serves agents and clients for as long as it lives. Only the socket's owner and group can connect.
class Server {
 public:
  // Throws Error if it cannot listen, or if something already does.
  Server(const Address& address, ServerContext context);

  // Ends every call, and waits for their writes.
  ~Server();

 private:
  ServerContext context_;
  std::vector<std::unique_ptr<grpc::Service>> services_;
  std::unique_ptr<grpc::Server> server_;
};

}  // namespace benchwatch
