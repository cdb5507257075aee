#include "daemon/rpc/server.h"

#include <fmt/core.h>
#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/impl/service_type.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include "core/os/environment.h"
#include "core/rpc/channel.h"
#include "daemon/rpc/services.h"
#include "daemon/rpc/socket_server.h"

namespace benchwatch::daemon {
namespace {

// Without TLS the credentials only check that the caller is on this machine; clients speak plain
// HTTP/2.
std::shared_ptr<grpc::ServerCredentials> TcpCredentials(const std::optional<Tls>& tls) {
  if (!tls) return grpc::experimental::LocalServerCredentials(LOCAL_TCP);
  grpc::SslServerCredentialsOptions options;
  options.pem_key_cert_pairs.push_back({tls->pair.key, tls->pair.certificate});
  return grpc::SslServerCredentials(options);
}

}  // namespace

RpcServer::RpcServer(const Address& address, const std::optional<Tls>& tls,
                     const ServerContext& context) {
  PrepareGrpc();
  grpc::EnableDefaultHealthCheckService(true);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::ServerBuilder builder;
  if (address.IsTcp()) {
    const auto credentials = TcpCredentials(tls);
    credentials->SetAuthMetadataProcessor(MakeTokenCheck(context));
    builder.AddListeningPort(GrpcTarget(address), credentials, &port_);
    builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  }
  for (const auto make : {MakeAgentService, MakeMonitorService, MakeAccessService,
                          MakeFabricService, MakeQualifyService, MakeQuestionService}) {
    builder.RegisterService(services_.emplace_back(make(context)).get());
  }
  const auto keepalive = static_cast<int>(kKeepalivePeriod.count());
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, keepalive);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS,
                             static_cast<int>(kFailoverKeepalivePeriod.count() / 2));
  // A fixed, small window bounds what each stream can make us buffer while the writer is busy.
  builder.AddChannelArgument(GRPC_ARG_HTTP2_BDP_PROBE, 0);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_STREAM_LOOKAHEAD_BYTES, 16 << 10);
  builder.AddChannelArgument(GRPC_ARG_TCP_MAX_READ_CHUNK_SIZE, 16 << 10);

  server_ = address.IsTcp() ? builder.BuildAndStart() : StartOnSocket(builder, address.socket_path);
  if (!server_) {
    throw Error(address.ToString(),
                {"cannot listen here: the port is taken, or the address is not this machine's",
                 "choose another for grpc under [listen]"});
  }
  const Address bound{address.socket_path, {address.endpoint.host, port_}};
  context.log.Info(fmt::format("benchwatchd {} is listening on {}{}", Version(), bound.ToString(),
                               tls ? ", with TLS" : ""));
}

RpcServer::~RpcServer() { server_->Shutdown(std::chrono::system_clock::now()); }

}  // namespace benchwatch::daemon
