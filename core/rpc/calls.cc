#include "core/rpc/calls.h"

#include <fmt/core.h>

#include "core/base/backoff.h"
#include "core/base/clock.h"
#include "core/rpc/channel.h"

namespace benchwatch {
namespace {

constexpr std::chrono::seconds kCallTimeout(60);

// How long a call is repeated for, once it has lost its daemon.
constexpr Duration kLongestFailover = std::chrono::seconds(30);
constexpr Duration kFirstRepeatPause = std::chrono::milliseconds(100);
constexpr Duration kLongestRepeatPause = std::chrono::seconds(2);

// Whether the daemon has gone, or has lost its database. gRPC gives CANCELLED or UNKNOWN for some
// of the ways in which a connection can end.
bool HasLostDaemon(const grpc::Status& status) {
  const grpc::StatusCode code = status.error_code();
  return code == grpc::UNAVAILABLE || code == grpc::CANCELLED || code == grpc::UNKNOWN;
}

void CheckOutcome(const Address& address, const grpc::Status& status, const CallOptions& options) {
  const bool is_unknown = status.error_code() == grpc::UNIMPLEMENTED;
  if (status.ok() || (is_unknown && options.is_optional)) return;
  if (is_unknown && !options.unknown_to_old.empty()) {
    throw Error({fmt::format("the daemon at {} is too old to know {}", address.ToString(),
                             options.unknown_to_old),
                 "upgrade it"});
  }
  FailCall(address, status);
}

}  // namespace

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
  if (message.starts_with("this daemon waits, because ")) {
    throw Error(where, {message, "name all daemons with --server, or ask the one that leads"});
  }
  throw Error({fmt::format(
      "the call to the daemon at {} failed ({}); {}look at its log, and try again", where, message,
      address.IsTcp() && !address.UsesTls() ? "if it uses TLS, give its authority; else " : "")});
}

void Caller::Run(const CallOptions& options,
                 const std::function<grpc::Status(const DaemonChannel&)>& attempt) {
  using Steady = std::chrono::steady_clock;
  const bool may_repeat = options.if_in_doubt.empty();
  // A call that gets one attempt must not spend it on a daemon that led some time ago.
  DaemonChannel daemon = Leader(/*search_again=*/!may_repeat, kTakeoverWait);
  grpc::Status status = attempt(daemon);
  const Steady::time_point give_up = Steady::now() + kLongestFailover;
  for (int tries = 1; address_.IsList() && HasLostDaemon(status); ++tries) {
    if (!may_repeat) {
      throw Error({fmt::format("the call to the daemon at {} broke off ({}), and was not repeated",
                               daemon.address.ToString(), status.error_message()),
                   options.if_in_doubt});
    }
    if (Steady::now() >= give_up) break;
    SleepFor(Backoff(tries, kFirstRepeatPause, kLongestRepeatPause), {});
    daemon = Leader(/*search_again=*/true, std::chrono::ceil<Duration>(give_up - Steady::now()));
    status = attempt(daemon);
  }
  CheckOutcome(daemon.address, status, options);
}

DaemonChannel Caller::Leader(bool search_again, Duration wait) {
  const std::lock_guard lock(mutex_);
  if (search_again && address_.IsList()) leader_.reset();
  if (!leader_) leader_ = FindLeader(address_, wait);
  return *leader_;
}

}  // namespace benchwatch
