#pragma once

// What every call to the daemon does. Only this folder includes this slow header.

#include <grpcpp/client_context.h>
#include <grpcpp/support/status.h>

#include <functional>
#include <mutex>

#include "core/rpc/address.h"
#include "core/rpc/leader.h"

namespace benchwatch {

// Gives a call its token.
void Authorize(const Address& address, grpc::ClientContext& context);

// Gives a call its token and a deadline.
void PrepareCall(const Address& address, grpc::ClientContext& context);

// Throws the Error for a call that has failed, as one line that names the single `address`.
[[noreturn]] void FailCall(const Address& address, const grpc::Status& status);

struct CallOptions {
  // For a call that an older daemon lacks. It completes "too old to know".
  std::string unknown_to_old;
  // Such a call gives an empty response, and no error, if the daemon lacks it.
  bool is_optional = false;
  // Marks a call that is not safe to repeat. It is the remedy if its outcome is unknown.
  std::string if_in_doubt;
};

// Makes calls to a daemon, or to whichever daemon of a list leads. With a list, a call that loses
// its daemon is made again at the next leader, if it is safe to repeat. Thread-safe.
class Caller {
 public:
  explicit Caller(Address address) : address_(std::move(address)) {}

  // Throws Error, as one line that names the address.
  template <typename Stub, typename Request, typename Response>
  Response Call(grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&, Response*),
                const Request& request, const CallOptions& options = {}) {
    Response response;
    Run(options, [&](const DaemonChannel& daemon) {
      grpc::ClientContext context;
      PrepareCall(daemon.address, context);
      return (Stub(daemon.channel).*method)(&context, request, &response);
    });
    return response;
  }

  // The same for a call of any shape, which `attempt` makes.
  void Run(const CallOptions& options,
           const std::function<grpc::Status(const DaemonChannel&)>& attempt);

 private:
  DaemonChannel Leader(bool search_again, Duration wait);

  const Address address_;
  std::mutex mutex_;
  std::optional<DaemonChannel> leader_;
};

}  // namespace benchwatch
