#pragma once

#include <memory>
#include <stop_token>

#include "core/base/time.h"
#include "core/rpc/address.h"

namespace grpc {
class Channel;
}

namespace benchwatch {

// Long enough for a daemon that waits to take over from one that has died.
inline constexpr Duration kTakeoverWait = std::chrono::seconds(8);

// A channel to one daemon.
struct DaemonChannel {
  Address address;  // Never a list.
  std::shared_ptr<grpc::Channel> channel;
};

// No daemon of a list leads. The cause names each address, and what is wrong with it.
class NoLeader : public Error {
 public:
  using Error::Error;
};

// Returns a channel to the daemon of a list that leads, or else to one that refuses the token. The
// addresses are tried side by side, again and again, for `wait`. If one gives no answer at all, as
// a frozen leader does, the search lasts at least 15 seconds. Throws NoLeader then, and at `stop`.
//
// For a single address this returns at once, without using the network.
DaemonChannel FindLeader(const Address& address, Duration wait = kTakeoverWait,
                         const std::stop_token& stop = {});

}  // namespace benchwatch
