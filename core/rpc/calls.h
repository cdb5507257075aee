#pragma once

// What every call to the daemon does. Only this folder includes this slow header.

#include <grpcpp/client_context.h>
#include <grpcpp/support/status.h>

#include "core/rpc/address.h"

namespace benchwatch {

// Gives a call its token.
void Authorize(const Address& address, grpc::ClientContext& context);

// Gives a call its token and a deadline.
void PrepareCall(const Address& address, grpc::ClientContext& context);

// Throws the Error for a call that has failed, as one line that names the address.
[[noreturn]] void FailCall(const Address& address, const grpc::Status& status);

template <typename Stub, typename Request, typename Response>
Response Call(const Address& address, Stub& stub,
              grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&, Response*),
              const Request& request) {
  grpc::ClientContext context;
  PrepareCall(address, context);
  Response response;
  const grpc::Status status = (stub.*method)(&context, request, &response);
  if (!status.ok()) FailCall(address, status);
  return response;
}

// The same for a call that an older daemon lacks. `what` completes "too old to know".
template <typename Stub, typename Request, typename Response>
Response CallIfKnown(const Address& address, Stub& stub,
                     grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&, Response*),
                     const Request& request, const std::string& what) {
  grpc::ClientContext context;
  PrepareCall(address, context);
  Response response;
  const grpc::Status status = (stub.*method)(&context, request, &response);
  if (status.error_code() == grpc::UNIMPLEMENTED) {
    throw Error(
        {"the daemon at " + address.ToString() + " is too old to know " + what, "upgrade it"});
  }
  if (!status.ok()) FailCall(address, status);
  return response;
}

}  // namespace benchwatch
