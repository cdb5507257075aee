#include "core/rpc/fabric_client.h"

#include <grpcpp/channel.h>

#include "benchwatch/v1/fabric_service.grpc.pb.h"
#include "core/convert/fabric_view.h"
#include "core/rpc/calls.h"
#include "core/rpc/channel.h"

namespace benchwatch {

FabricView GetFabric(const Address& daemon, const FabricQuery& query) {
  v1::GetFabricRequest request;
  ToMessage(query, request);
  grpc::ClientContext context;
  PrepareCall(daemon, context);
  v1::Fabric response;
  const grpc::Status status =
      v1::FabricService::Stub(OpenChannel(daemon)).GetFabric(&context, request, &response);
  if (status.error_code() == grpc::UNIMPLEMENTED) {
    throw Error(
        {"the daemon at " + daemon.ToString() + " is too old to know `fabric`", "upgrade it"});
  }
  if (!status.ok()) FailCall(daemon, status);
  return FromMessage<FabricView>(response);
}

}  // namespace benchwatch
