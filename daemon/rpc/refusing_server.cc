#include "daemon/rpc/refusing_server.h"

#include <grpcpp/generic/async_generic_service.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include "core/rpc/channel.h"
#include "daemon/rpc/socket_server.h"

namespace benchwatch::daemon {
namespace {

class RefusedCall final : public grpc::ServerGenericBidiReactor {
 public:
  explicit RefusedCall(const std::string& reason) {
    Finish({grpc::StatusCode::UNAVAILABLE, reason});
  }

  void OnDone() override { delete this; }
};

class RefusingService final : public grpc::CallbackGenericService {
 public:
  explicit RefusingService(std::function<std::string()> reason) : reason_(std::move(reason)) {}

  grpc::ServerGenericBidiReactor* CreateReactor(
      grpc::GenericCallbackServerContext* /*call*/) override {
    return new RefusedCall(reason_());
  }

 private:
  std::function<std::string()> reason_;
};

}  // namespace

RefusingServer::RefusingServer(const std::string& socket_path, std::function<std::string()> reason)
    : service_(std::make_unique<RefusingService>(std::move(reason))) {
  PrepareGrpc();
  grpc::ServerBuilder builder;
  builder.RegisterCallbackGenericService(service_.get());
  server_ = StartOnSocket(builder, socket_path);
  if (auto* health = server_->GetHealthCheckService()) health->SetServingStatus(false);
}

RefusingServer::~RefusingServer() { server_->Shutdown(std::chrono::system_clock::now()); }

}  // namespace benchwatch::daemon
