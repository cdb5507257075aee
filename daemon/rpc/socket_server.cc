#include "daemon/rpc/socket_server.h"

#include <fmt/core.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "core/os/unix_socket.h"
#include "core/rpc/channel.h"

namespace benchwatch::daemon {
namespace {

constexpr const char* kChooseAnother =
    "give this daemon another, with socket = \"...\" under [listen]";

// gRPC would silently replace a socket that is in use, and it gives no cause for other failures.
void CheckCanListen(const std::string& path) {
  if (path.size() > kLongestSocketPath) {
    throw InputError(path,
                     {fmt::format("a socket's path can be at most {} bytes", kLongestSocketPath),
                      "use a shorter --state-dir, or set socket = \"...\" under [listen]"});
  }
  if (ProbeSocket(path) == 0)
    throw Error(path, {"something is already listening here", kChooseAnother});
  if (access(path.substr(0, path.rfind('/') + 1).c_str(), W_OK) != 0) {
    throw Error(path, {"cannot create this socket: " + SystemMessage(errno), kChooseAnother});
  }
}

}  // namespace

std::unique_ptr<grpc::Server> StartOnSocket(grpc::ServerBuilder& builder, const std::string& path) {
  CheckCanListen(path);
  builder.AddListeningPort(GrpcTarget(Address{path}), grpc::InsecureServerCredentials());
  // The socket has mode 0660 from the moment that it exists.
  const mode_t usual_mask = umask(0117);
  std::unique_ptr<grpc::Server> server = builder.BuildAndStart();
  umask(usual_mask);
  if (!server) throw Error(path, {"cannot listen on this socket", kChooseAnother});
  return server;
}

}  // namespace benchwatch::daemon
