#include "core/rpc/fabric_client.h"

#include <grpcpp/channel.h>

#include "benchwatch/v1/fabric_service.grpc.pb.h"
#include "core/convert/fabric_view.h"
#include "core/rpc/calls.h"

namespace benchwatch {

FabricView GetFabric(const Address& daemon, const FabricQuery& query) {
  v1::GetFabricRequest request;
  ToMessage(query, request);
  return FromMessage<FabricView>(Caller(daemon).Call(&v1::FabricService::Stub::GetFabric, request,
                                                     {.unknown_to_old = "`fabric`"}));
}

}  // namespace benchwatch
