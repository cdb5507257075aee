#include "core/rpc/channel.h"

#include <absl/synchronization/mutex.h>
#include <fmt/core.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>

#include <cctype>

#include "core/os/environment.h"
#include "core/tls/certificates.h"

namespace benchwatch {
namespace {

// With kFailoverKeepalivePeriod, a frozen daemon is given up within 13 seconds.
constexpr std::chrono::milliseconds kFailoverKeepaliveTimeout = std::chrono::seconds(8);

// We say why a call failed; gRPC's own lines would only repeat it, once for each try.
void DiscardLogLine(gpr_log_func_args* /*line*/) {}

}  // namespace

void PrepareGrpc() {
  // Debian's Abseil looks for deadlocks at every lock, in a graph that all threads share.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  if (!EnvironmentVariable("GRPC_VERBOSITY")) gpr_set_log_function(DiscardLogLine);
}

std::string GrpcTarget(const Address& address) {
  if (address.IsTcp()) return address.endpoint.ToString();
  // It is a URI, in which "%", "?" and "#" would mean something.
  std::string target = "unix:";
  for (const char c : address.socket_path) {
    const auto byte = static_cast<unsigned char>(c);
    const bool plain = std::isalnum(byte) != 0 || c == '.' || (c == '/' && target.back() != '/');
    target += plain ? std::string(1, c) : fmt::format("%{:02X}", byte);
  }
  return target;
}

std::shared_ptr<grpc::Channel> OpenChannel(const Address& address, Keepalive keepalive) {
  PrepareGrpc();
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(256 << 20);
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  if (keepalive == Keepalive::kFailover) {
    arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS,
                     static_cast<int>(kFailoverKeepalivePeriod.count()));
    arguments.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS,
                     static_cast<int>(kFailoverKeepaliveTimeout.count()));
  } else {
    arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, static_cast<int>(kKeepalivePeriod.count()));
  }
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  if (!address.IsTcp()) arguments.SetString(GRPC_ARG_DEFAULT_AUTHORITY, "localhost");
  if (ReadCertificate(address.authority).value_or(Certificate()).is_own_authority) {
    arguments.SetSslTargetNameOverride(kDaemonName);
  }
  return grpc::CreateCustomChannel((address.IsTcp() ? "dns:///" : "") + GrpcTarget(address),
                                   address.UsesTls() ? grpc::SslCredentials({address.authority})
                                                     : grpc::InsecureChannelCredentials(),
                                   arguments);
}

}  // namespace benchwatch
