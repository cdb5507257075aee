#pragma once

#include <memory>
#include <string>

namespace grpc {
class Server;
class ServerBuilder;
}  // namespace grpc

namespace benchwatch::daemon {

// Starts a server on the Unix socket `path`, to which only its owner and group can connect. Throws
// Error if it cannot listen.
std::unique_ptr<grpc::Server> StartOnSocket(grpc::ServerBuilder& builder, const std::string& path);

}  // namespace benchwatch::daemon
