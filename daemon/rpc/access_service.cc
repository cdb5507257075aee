#include <fmt/core.h>

#include "benchwatch/v1/access_service.grpc.pb.h"
#include "core/convert/convert.h"
#include "daemon/rpc/services.h"

namespace benchwatch::daemon {
namespace {

class AccessService final : public v1::AccessService::Service {
 public:
  explicit AccessService(const ServerContext& context) : context_(context) {}

  grpc::Status Enrol(grpc::ServerContext* call, const v1::EnrolRequest* request,
                     v1::EnrolResponse* /*response*/) override {
    return HandleCall(context_, *call, Role::kJoin, [&] {
      context_.tokens.Enrol(request->host(), request->secret());
      context_.log.Info(fmt::format("{} has enrolled, from {}", request->host(), call->peer()));
    });
  }

  grpc::Status CreateToken(grpc::ServerContext* call, const v1::CreateTokenRequest* request,
                           v1::CreateTokenResponse* response) override {
    return HandleCall(context_, *call, Role::kAdmin, [&] {
      const auto role = static_cast<Role>(request->role());
      const PublicAddress address = context_.public_address();
      if (role == Role::kJoin && address.server.empty()) {
        throw InputError({"this daemon does not listen on TCP, so no machine could join it",
                          "set grpc = \"0.0.0.0:7411\" under [listen], and reload it"});
      }
      const Grant grant = context_.tokens.Create(
          request->name(), role,
          request->has_lifetime() ? std::optional(Duration(request->lifetime())) : std::nullopt);
      context_.log.Info(fmt::format("made token {} \"{}\", with the {} role", grant.token.id,
                                    grant.token.name, ToString(role)));
      ToMessage(grant.token, *response->mutable_token());
      response->set_secret(grant.secret);
      response->set_server(address.server);
      response->set_authority(address.authority);
    });
  }

  grpc::Status ListTokens(grpc::ServerContext* call, const v1::ListTokensRequest* /*request*/,
                          v1::TokenList* response) override {
    return HandleCall(context_, *call, Role::kAdmin,
                      [&] { ToMessages(context_.tokens.List(), *response->mutable_tokens()); });
  }

  grpc::Status RevokeToken(grpc::ServerContext* call, const v1::RevokeTokenRequest* request,
                           v1::TokenList* response) override {
    return HandleCall(context_, *call, Role::kAdmin, [&] {
      for (const Token& token : context_.tokens.Revoke(request->name())) {
        context_.log.Info(fmt::format("revoked token {} \"{}\"", token.id, token.name));
        ToMessage(token, *response->add_tokens());
      }
    });
  }

 private:
  const ServerContext& context_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeAccessService(const ServerContext& context) {
  return std::make_unique<AccessService>(context);
}

}  // namespace benchwatch::daemon
