#pragma once

#include <memory>

#include "daemon/rpc/server.h"

namespace benchwatch::daemon {

// Uses the callback API, so that a connected agent costs no thread.
std::unique_ptr<grpc::Service> MakeAgentService(const ServerContext& context);

// These block a thread of gRPC's pool for each call.
std::unique_ptr<grpc::Service> MakeAccessService(const ServerContext& context);
std::unique_ptr<grpc::Service> MakeMonitorService(const ServerContext& context);

}  // namespace benchwatch::daemon
