#include <fmt/core.h>

#include <set>
#include <string>
#include <vector>

#include "benchwatch/v1/access_service.grpc.pb.h"
#include "core/base/text.h"
#include "core/convert/convert.h"
#include "daemon/rpc/services.h"
#include "daemon/store/fleet/agent_queries.h"
#include "daemon/store/selection.h"

namespace benchwatch::daemon {
namespace {

class AccessService final : public v1::AccessService::Service {
 public:
  explicit AccessService(const ServerContext& context) : context_(context) {}

  grpc::Status Ping(grpc::ServerContext* /*call*/, const v1::PingRequest* /*request*/,
                    v1::PingResponse* /*response*/) override {
    return grpc::Status::OK;
  }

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
          request->has_lifetime() ? std::optional(Duration(request->lifetime())) : std::nullopt,
          request->replace());
      context_.log.Info(fmt::format("made token {} \"{}\", with the {} role", grant.token.id,
                                    grant.token.name, ToString(role)));
      ToMessage(grant.token, *response->mutable_token());
      response->set_secret(grant.secret);
      // An older client takes no list in `server`.
      const std::vector<std::string> servers = Split(address.server, ",");
      if (!servers.empty()) response->set_server(servers.front());
      for (std::size_t i = 1; i < servers.size(); ++i) response->add_other_servers(servers[i]);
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

  grpc::Status ReplaceToken(grpc::ServerContext* call, const v1::ReplaceTokenRequest* request,
                            v1::ReplaceTokenResponse* response) override {
    return HandleCall(context_, *call, Role::kAgent, [&] {
      const std::optional<Token> caller = Authorize(context_, *call, Role::kAgent).token;
      if (!caller) throw InputError({"this call has no token to replace"});
      response->set_replaced(context_.tokens.Replace(*caller, request->secret()));
      if (response->replaced()) context_.log.Info(caller->name + " has a new token");
    });
  }

  grpc::Status RotateTokens(grpc::ServerContext* call, const v1::Selector* request,
                            v1::RotateTokensResponse* response) override {
    return HandleCall(context_, *call, Role::kAdmin, [&] {
      const auto selector = FromMessage<Selector>(*request);
      std::set<std::string> selected;
      std::set<std::string> able;
      context_.readers.Read([&](Store& store) {
        Selection selection = store.Open<SelectionQueries>().Select(selector);
        for (const Token& token : context_.tokens.List()) {
          if (!selector.empty() && selection.HasHost(token.name)) selected.insert(token.name);
        }
        for (const AgentSetup& agent : store.Open<AgentQueries>().Setups()) {
          if (agent.rotates_token) able.insert(agent.host);
        }
      });
      const std::vector<Token> asked = context_.tokens.AskForRotation(
          [&selected](const Token& token) { return selected.contains(token.name); });
      if (asked.empty()) {
        throw InputError({"no host with an agent token matches " + ToString(selector),
                          "see which there are with `benchwatch token list`"});
      }
      context_.SendRotationOrders(asked);
      ToMessages(asked, *response->mutable_tokens());
      for (const Token& token : asked) {
        if (able.insert(token.name).second) response->add_unable_hosts(token.name);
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
