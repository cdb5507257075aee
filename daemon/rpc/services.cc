#include "daemon/rpc/services.h"

#include <fmt/core.h>

#include "core/base/try_or_log.h"

namespace benchwatch::daemon {
namespace {

using Metadata = std::multimap<grpc::string_ref, grpc::string_ref>;

Authorization CheckToken(const TokenManager& tokens, const Metadata& metadata) {
  constexpr std::string_view kScheme = "Bearer ";
  const auto found = metadata.find("authorization");
  if (found == metadata.end()) {
    return {{grpc::StatusCode::UNAUTHENTICATED, "a call over TCP needs a token"}};
  }
  const std::string value(found->second.begin(), found->second.end());
  auto token = tokens.Check(value.starts_with(kScheme) ? value.substr(kScheme.size()) : "");
  if (token) return {grpc::Status::OK, std::move(token)};
  return {{grpc::StatusCode::UNAUTHENTICATED, "the token is unknown, expired or revoked"}};
}

class TokenCheck final : public grpc::AuthMetadataProcessor {
 public:
  explicit TokenCheck(const ServerContext& context) : context_(context) {}

  [[nodiscard]] bool IsBlocking() const override { return false; }

  grpc::Status Process(const InputMetadata& metadata, grpc::AuthContext* /*context*/,
                       OutputMetadata* /*consumed*/, OutputMetadata* /*response*/) override {
    grpc::Status status(grpc::StatusCode::UNAVAILABLE, "the token could not be checked");
    TryOrLog(context_.log, "cannot check a token",
             [&] { status = CheckToken(context_.tokens, metadata).status; });
    return status;
  }

 private:
  const ServerContext& context_;
};

}  // namespace

std::shared_ptr<grpc::AuthMetadataProcessor> MakeTokenCheck(const ServerContext& context) {
  return std::make_shared<TokenCheck>(context);
}

Authorization Authorize(const ServerContext& context, const grpc::ServerContextBase& call,
                        Role role) {
  if (call.peer().starts_with("unix:")) return {};
  Authorization authorization = CheckToken(context.tokens, call.client_metadata());
  if (!authorization.token || Covers(authorization.token->role, role)) return authorization;
  return {{grpc::StatusCode::PERMISSION_DENIED,
           fmt::format("this call is for the {} role, and the token has the {} role",
                       ToString(role), ToString(authorization.token->role))}};
}

grpc::Status BeginCall(const ServerContext& context, const grpc::ServerContextBase& call,
                       Role role) {
  const auto [status, token] = Authorize(context, call, role);
  // Callers on the socket have no token. Agents share one limit there, and clients another.
  const std::int64_t on_socket = role == Role::kAgent ? -1 : 0;
  if (!status.ok() || context.rate_limiter.Allow(token ? token->id : on_socket)) return status;
  return {grpc::StatusCode::RESOURCE_EXHAUSTED,
          fmt::format("this caller is over the limit of {} requests a second; slow down, or raise "
                      "requests_per_second under [limits]",
                      context.rate_limiter.per_second())};
}

grpc::Status HandleCall(const ServerContext& context, const grpc::ServerContextBase& call,
                        Role role, const std::function<void()>& work) {
  try {
    if (grpc::Status status = BeginCall(context, call, role); !status.ok()) return status;
    work();
    return grpc::Status::OK;
  } catch (const InputError& error) {
    return {grpc::StatusCode::INVALID_ARGUMENT, OneLine(error)};
  } catch (const NameTaken& error) {
    return {grpc::StatusCode::ALREADY_EXISTS, OneLine(error)};
  } catch (const std::exception& error) {
    context.log.Warn(fmt::format("a client's call failed: {}", OneLine(error)));
    return {grpc::StatusCode::UNAVAILABLE, OneLine(error)};
  }
}

}  // namespace benchwatch::daemon
