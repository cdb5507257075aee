#pragma once

// The gRPC services, and the checks that their calls share. Only this folder includes this header,
// which is slow to compile.

#include <grpcpp/security/auth_metadata_processor.h>
#include <grpcpp/server_context.h>

#include "daemon/rpc/server.h"

namespace benchwatch::daemon {

// This service uses the callback API, so that a connected agent costs no thread.
std::unique_ptr<grpc::Service> MakeAgentService(const ServerContext& context);
// The others block a thread of gRPC's pool for each call.
std::unique_ptr<grpc::Service> MakeAccessService(const ServerContext& context);
std::unique_ptr<grpc::Service> MakeFabricService(const ServerContext& context);
std::unique_ptr<grpc::Service> MakeMonitorService(const ServerContext& context);
std::unique_ptr<grpc::Service> MakeQualifyService(const ServerContext& context);
std::unique_ptr<grpc::Service> MakeQuestionService(const ServerContext& context);

// Refuses every call that has no valid token, also those to gRPC's built-in services.
std::shared_ptr<grpc::AuthMetadataProcessor> MakeTokenCheck(const ServerContext& context);

struct Authorization {
  grpc::Status status;         // Unless this is OK, the call must end with it.
  std::optional<Token> token;  // Absent on the Unix socket.
};

// Checks that the caller may make the calls of `role`.
Authorization Authorize(const ServerContext& context, const grpc::ServerContextBase& call,
                        Role role);

// Authorizes a new call, and counts it against the caller's rate limit.
grpc::Status BeginCall(const ServerContext& context, const grpc::ServerContextBase& call,
                       Role role);

// Does `work` if BeginCall allows it, and turns what it throws into a status.
grpc::Status HandleCall(const ServerContext& context, const grpc::ServerContextBase& call,
                        Role role, const std::function<void()>& work);

}  // namespace benchwatch::daemon
