#include "daemon/rpc/server.h"

#include <fmt/core.h>
#include <grpcpp/impl/service_type.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "core/base/unix_socket.h"
#include "core/wire/channel.h"
#include "daemon/rpc/services.h"

namespace benchwatch {
namespace {

constexpr const char* kChooseAnother =
    "give this daemon another, with socket = \"...\" under [listen]";

// gRPC would replace a live socket without a word, and say little about other failures.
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

Server::Server(const Address& address, ServerContext context) : context_(std::move(context)) {
  CheckCanListen(address.socket_path);
  services_.push_back(MakeAgentService(context_));
  services_.push_back(MakeMonitorService(context_));

  grpc::ServerBuilder builder;
  builder.AddListeningPort(GrpcTarget(address), grpc::InsecureServerCredentials());
  for (const auto& service : services_) builder.RegisterService(service.get());
  const auto keepalive = static_cast<int>(kKeepalivePeriod.count());
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, keepalive);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, keepalive / 2);
  // A fixed, small window bounds what each stream can make us buffer while the writer is busy.
  builder.AddChannelArgument(GRPC_ARG_HTTP2_BDP_PROBE, 0);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_STREAM_LOOKAHEAD_BYTES, 16 << 10);

  // The socket has mode 0660 from the moment that it exists.
  const mode_t usual_mask = umask(0117);
  server_ = builder.BuildAndStart();
  umask(usual_mask);
  if (!server_) throw Error(address.socket_path, {"cannot listen on this socket", kChooseAnother});
}

Server::~Server() { server_->Shutdown(std::chrono::system_clock::now()); }

}  // namespace benchwatch
