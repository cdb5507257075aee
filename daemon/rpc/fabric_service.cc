#include "benchwatch/v1/fabric_service.grpc.pb.h"
#include "core/convert/fabric_view.h"
#include "daemon/queries/fabric_queries.h"
#include "daemon/rpc/services.h"

namespace benchwatch::daemon {
namespace {

class FabricService final : public v1::FabricService::Service {
 public:
  explicit FabricService(const ServerContext& context) : context_(context) {}

  grpc::Status GetFabric(grpc::ServerContext* call, const v1::GetFabricRequest* request,
                         v1::Fabric* response) override {
    return HandleCall(context_, *call, Role::kRead, [&] {
      context_.readers.Read([&](Store& store) {
        ToMessage(ReadFabricView(store, context_.queries, FromMessage<FabricQuery>(*request),
                                 context_.clock.Now()),
                  *response);
      });
    });
  }

 private:
  const ServerContext& context_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeFabricService(const ServerContext& context) {
  return std::make_unique<FabricService>(context);
}

}  // namespace benchwatch::daemon
