#include "core/rpc/access_client.h"

#include <grpcpp/channel.h>

#include "benchwatch/v1/access_service.grpc.pb.h"
#include "core/convert/convert.h"
#include "core/rpc/calls.h"
#include "core/rpc/channel.h"

namespace benchwatch {
namespace {

using AccessStub = v1::AccessService::Stub;

template <typename Method, typename Request>
auto CallOnce(const Address& address, Method method, const Request& request) {
  AccessStub stub(OpenChannel(address));
  return Call(address, stub, method, request);
}

}  // namespace

void Enrol(const Address& invitation, const std::string& host, const std::string& secret) {
  v1::EnrolRequest request;
  request.set_host(host);
  request.set_secret(secret);
  CallOnce(invitation, &AccessStub::Enrol, request);
}

bool ReplaceToken(const Address& own, const std::string& secret) {
  v1::ReplaceTokenRequest request;
  request.set_secret(secret);
  return CallOnce(own, &AccessStub::ReplaceToken, request).replaced();
}

Grant CreateToken(const Address& daemon, const std::string& name, Role role,
                  std::optional<Duration> lifetime, bool replace) {
  v1::CreateTokenRequest request;
  request.set_name(name);
  request.set_role(static_cast<v1::Role>(role));
  request.set_replace(replace);
  if (lifetime) request.set_lifetime(lifetime->count());
  const v1::CreateTokenResponse made = CallOnce(daemon, &AccessStub::CreateToken, request);
  std::string servers = made.server();
  for (const std::string& other : made.other_servers()) servers += "," + other;
  return {FromMessage<Token>(made.token()), made.secret(), servers, made.authority()};
}

std::vector<Token> ListTokens(const Address& daemon) {
  return FromMessages<Token>(
      CallOnce(daemon, &AccessStub::ListTokens, v1::ListTokensRequest()).tokens());
}

std::vector<Token> RevokeToken(const Address& daemon, const std::string& name) {
  v1::RevokeTokenRequest request;
  request.set_name(name);
  return FromMessages<Token>(CallOnce(daemon, &AccessStub::RevokeToken, request).tokens());
}

TokenRotation RotateTokens(const Address& daemon, const Selector& selector) {
  v1::Selector request;
  ToMessage(selector, request);
  const v1::RotateTokensResponse answer = CallOnce(daemon, &AccessStub::RotateTokens, request);
  return {FromMessages<Token>(answer.tokens()),
          {answer.unable_hosts().begin(), answer.unable_hosts().end()}};
}

}  // namespace benchwatch
