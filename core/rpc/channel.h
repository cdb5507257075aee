#pragma once

#include <chrono>
#include <memory>
#include <string>

#include "core/rpc/address.h"

namespace grpc {
class Channel;
}

namespace benchwatch {

// Both sides ping this often, so that a dead peer is noticed.
inline constexpr std::chrono::milliseconds kKeepalivePeriod = std::chrono::seconds(60);
// A caller with a list of addresses pings this often, so that it soon leaves a frozen daemon.
inline constexpr std::chrono::milliseconds kFailoverKeepalivePeriod = std::chrono::seconds(5);

// The token is unknown, expired or revoked, or has the wrong role.
class TokenRefused : public Error {
 public:
  using Error::Error;
};

// Call before using gRPC. It then writes nothing to stderr, unless GRPC_VERBOSITY is set.
void PrepareGrpc();

// Returns `address` in gRPC's syntax.
std::string GrpcTarget(const Address& address);

enum class Keepalive { kUsual, kFailover };

// Opens a channel to a single address. It shares no connection with others, and so remembers no
// earlier failure.
std::shared_ptr<grpc::Channel> OpenChannel(const Address& address,
                                           Keepalive keepalive = Keepalive::kUsual);

}  // namespace benchwatch
