#pragma once

// What stands between a call and its work. This header is slow to compile, and for this folder
// alone.

#include <grpcpp/security/auth_metadata_processor.h>
#include <grpcpp/server_context.h>

#include <functional>
#include <memory>

#include "daemon/rpc/server.h"

namespace benchwatch::daemon {

// Refuses every call that has no valid token, to whatever service.
std::shared_ptr<grpc::AuthMetadataProcessor> MakeTokenCheck(const TokenManager& tokens);

// Who is calling, if they may make the calls of `role`; otherwise the status to end with.
struct Admission {
  grpc::Status status;
  std::optional<Token> token;  // Absent on the Unix socket.
};

Admission Admit(const ServerContext& context, const grpc::ServerContextBase& call, Role role);

// The same at the start of a call, which then counts against the caller's request rate.
grpc::Status Begin(const ServerContext& context, const grpc::ServerContextBase& call, Role role);

// Does `work` for a caller who is admitted, and turns what it throws into a status.
grpc::Status Answer(const ServerContext& context, const grpc::ServerContextBase& call, Role role,
                    const std::function<void()>& work);

}  // namespace benchwatch::daemon
