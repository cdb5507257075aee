#include "daemon/rpc/guard.h"

#include <fmt/core.h>

namespace benchwatch::daemon {
namespace {

using Metadata = std::multimap<grpc::string_ref, grpc::string_ref>;

Admission CheckToken(const TokenManager& tokens, const Metadata& metadata) {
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
  explicit TokenCheck(const TokenManager& tokens) : gatekeeper_(tokens) {}

  [[nodiscard]] bool IsBlocking() const override { return false; }

  grpc::Status Process(const InputMetadata& metadata, grpc::AuthContext* /*context*/,
                       OutputMetadata* /*consumed*/, OutputMetadata* /*response*/) override {
    return CheckToken(gatekeeper_, metadata).status;
  }

 private:
  const TokenManager& gatekeeper_;
};

}  // namespace

std::shared_ptr<grpc::AuthMetadataProcessor> MakeTokenCheck(const TokenManager& tokens) {
  return std::make_shared<TokenCheck>(tokens);
}

Admission Admit(const ServerContext& context, const grpc::ServerContextBase& call, Role role) {
  if (call.peer().starts_with("unix:")) return {};
  Admission admission = CheckToken(context.tokens, call.client_metadata());
  if (!admission.token || Covers(admission.token->role, role)) return admission;
  return {{grpc::StatusCode::PERMISSION_DENIED,
           fmt::format("this call is for the {} role, and the token has the {} role",
                       ToString(role), ToString(admission.token->role))}};
}

grpc::Status Begin(const ServerContext& context, const grpc::ServerContextBase& call, Role role) {
  const auto [status, token] = Admit(context, call, role);
  // Agents on the socket have no token to be told apart by, and must not be starved by clients.
  const std::int64_t on_socket = role == Role::kAgent ? -1 : 0;
  if (!status.ok() || context.throttle.Allow(token ? token->id : on_socket)) return status;
  return {grpc::StatusCode::RESOURCE_EXHAUSTED,
          fmt::format("this caller is over the limit of {} requests a second; slow down, or raise "
                      "requests_per_second under [limits]",
                      context.throttle.per_second())};
}

grpc::Status Answer(const ServerContext& context, const grpc::ServerContextBase& call, Role role,
                    const std::function<void()>& work) {
  if (grpc::Status status = Begin(context, call, role); !status.ok()) return status;
  try {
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
