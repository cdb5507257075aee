#include "core/rpc/channel.h"

#include <absl/synchronization/mutex.h>
#include <fmt/core.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>

#include <cctype>

#include "core/os/environment.h"
#include "core/rpc/calls.h"
#include "core/tls/certificates.h"

namespace benchwatch {
namespace {

constexpr std::chrono::seconds kCallTimeout(60);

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

std::shared_ptr<grpc::Channel> OpenChannel(const Address& address) {
  PrepareGrpc();
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(256 << 20);
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, static_cast<int>(kKeepalivePeriod.count()));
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

void Authorize(const Address& address, grpc::ClientContext& context) {
  if (!address.token.empty()) context.AddMetadata("authorization", "Bearer " + address.token);
}

void PrepareCall(const Address& address, grpc::ClientContext& context) {
  Authorize(address, context);
  context.set_deadline(std::chrono::system_clock::now() + kCallTimeout);
}

void FailCall(const Address& address, const grpc::Status& status) {
  const std::string where = address.ToString();
  const std::string& message = status.error_message();
  switch (status.error_code()) {
    case grpc::StatusCode::INVALID_ARGUMENT:
    case grpc::StatusCode::ALREADY_EXISTS:
      throw InputError({message});
    case grpc::StatusCode::UNAUTHENTICATED:
    case grpc::StatusCode::PERMISSION_DENIED:
      throw TokenRefused({fmt::format("the daemon at {} refuses: {}", where, message),
                          "get one there with `benchwatch token create` or `benchwatch invite`"});
    case grpc::StatusCode::UNIMPLEMENTED:
      throw Error({fmt::format("the daemon at {} is too old for this", where), "upgrade it"});
    case grpc::StatusCode::RESOURCE_EXHAUSTED:
      throw Error({fmt::format("the daemon at {} refuses: {}", where, message)});
    default:
      break;
  }
  if (const std::string why = WhyUnreachable(address); !why.empty()) {
    throw UnreachableError(fmt::format("{} ({})", where, why));
  }
  if (status.error_code() == grpc::StatusCode::DEADLINE_EXCEEDED) {
    throw Error(
        {fmt::format("the daemon at {} gave no answer in {} s; look at its log, and try again",
                     where, kCallTimeout.count())});
  }
  throw Error({fmt::format(
      "the call to the daemon at {} failed ({}); {}look at its log, and try again", where, message,
      address.IsTcp() && !address.UsesTls() ? "if it uses TLS, give its authority; else " : "")});
}

}  // namespace benchwatch
