#include "core/rpc/access_client.h"

#include <grpcpp/channel.h>

#include "benchwatch/v1/access_service.grpc.pb.h"
#include "core/convert/convert.h"
#include "core/rpc/calls.h"

namespace benchwatch {
namespace {

using AccessStub = v1::AccessService::Stub;

constexpr const char* kCheckTokens = "see with `benchwatch token list` whether it took effect";

}  // namespace

void Enrol(const Address& invitation, const std::string& host, const std::string& secret) {
  v1::EnrolRequest request;
  request.set_host(host);
  request.set_secret(secret);
  Caller(invitation).Call(&AccessStub::Enrol, request);
}

bool ReplaceToken(const Address& own, const std::string& secret) {
  v1::ReplaceTokenRequest request;
  request.set_secret(secret);
  return Caller(own)
      .Call(&AccessStub::ReplaceToken, request, {.if_in_doubt = "the saved token still works"})
      .replaced();
}

Grant CreateToken(const Address& daemon, const std::string& name, Role role,
                  std::optional<Duration> lifetime, bool replace) {
  v1::CreateTokenRequest request;
  request.set_name(name);
  request.set_role(static_cast<v1::Role>(role));
  request.set_replace(replace);
  if (lifetime) request.set_lifetime(lifetime->count());
  const v1::CreateTokenResponse made =
      Caller(daemon).Call(&AccessStub::CreateToken, request, {.if_in_doubt = kCheckTokens});
  std::string servers = made.server();
  for (const std::string& other : made.other_servers()) servers += "," + other;
  return {FromMessage<Token>(made.token()), made.secret(), servers, made.authority()};
}

std::vector<Token> ListTokens(const Address& daemon) {
  return FromMessages<Token>(
      Caller(daemon).Call(&AccessStub::ListTokens, v1::ListTokensRequest()).tokens());
}

std::vector<Token> RevokeToken(const Address& daemon, const std::string& name) {
  v1::RevokeTokenRequest request;
  request.set_name(name);
  return FromMessages<Token>(
      Caller(daemon)
          .Call(&AccessStub::RevokeToken, request, {.if_in_doubt = kCheckTokens})
          .tokens());
}

TokenRotation RotateTokens(const Address& daemon, const Selector& selector) {
  v1::Selector request;
  ToMessage(selector, request);
  const v1::RotateTokensResponse answer =
      Caller(daemon).Call(&AccessStub::RotateTokens, request, {.if_in_doubt = kCheckTokens});
  return {FromMessages<Token>(answer.tokens()),
          {answer.unable_hosts().begin(), answer.unable_hosts().end()}};
}

}  // namespace benchwatch
