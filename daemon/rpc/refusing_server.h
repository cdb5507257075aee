#pragma once

#include <functional>
#include <memory>
#include <string>

namespace grpc {
class CallbackGenericService;
class Server;
}  // namespace grpc

namespace benchwatch::daemon {

// Ends every call on a Unix socket with UNAVAILABLE, for as long as it lives.
class RefusingServer {
 public:
  // `reason` is called from the server's threads. Throws Error if it cannot listen.
  RefusingServer(const std::string& socket_path, std::function<std::string()> reason);
  ~RefusingServer();

 private:
  std::unique_ptr<grpc::CallbackGenericService> service_;
  std::unique_ptr<grpc::Server> server_;
};

}  // namespace benchwatch::daemon
