// Tokens, TLS and joining, with real processes on loopback.

#include <google/protobuf/descriptor.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/generic/generic_stub.h>

#include <future>
#include <set>

#include "benchwatch/v1/access_service.pb.h"
#include "benchwatch/v1/agent_service.pb.h"
#include "benchwatch/v1/fabric_service.pb.h"
#include "benchwatch/v1/monitor_service.pb.h"
#include "benchwatch/v1/qualify_service.pb.h"
#include "benchwatch/v1/question_service.pb.h"
#include "core/config/config_file.h"
#include "core/os/temporary_folder.h"
#include "core/rpc/access_client.h"
#include "core/rpc/calls.h"
#include "core/rpc/channel.h"
#include "core/tls/certificates.h"
#include "tests/support/scripted_agent.h"

namespace benchwatch::access_test {
namespace {

// The site's certificate turns TLS on without listening beyond loopback.
class AccessTest : public testing::Test {
 protected:
  void Start(bool tls) {
    const KeyPair authority = MakeAuthority(SystemClock().Now());
    const KeyPair own = MakeServerCertificate(authority, {}, SystemClock().Now());
    WriteFile(files_.File("ca"), authority.certificate);
    WriteFile(files_.File("pem"), own.certificate + own.key);
    std::string config = "[listen]\ngrpc = '127.0.0.1:" + std::to_string(FindFreePort(0)) + "'\n";
    if (tls) {
      config += "[tls]\ncertificate = '" + files_.File("pem") + "'\nkey = '" + files_.File("pem") +
                "'\nauthority = '" + files_.File("ca") + "'";
    }
    daemon_.emplace(config);
  }

  Address WithToken(const std::string& name, Role role) {
    const Grant grant =
        CreateToken(AddressInFolder(daemon_->folder().path()), name, role,
                    role == Role::kAgent ? std::nullopt : std::optional<Duration>(1h));
    return {.endpoint = ParseEndpoint(grant.server).value(),
            .token = grant.secret,
            .authority = grant.authority};
  }

  std::string Invite(const std::string& name, const std::string& expires = "1h") {
    EXPECT_EQ(daemon_->Client({"invite", files_.File(name), "--expires", expires}).status, 0);
    return files_.File(name);
  }

  TemporaryFolder files_;
  std::optional<TestDaemon> daemon_;
};

// With one empty message, which is a request of every type.
grpc::StatusCode Try(const Address& address, const std::string& method) {
  grpc::ClientContext context;
  PrepareCall(address, context);
  const grpc::Slice nothing;
  const grpc::ByteBuffer request(&nothing, 1);
  grpc::ByteBuffer response;
  std::promise<grpc::StatusCode> code;
  grpc::GenericStub stub(OpenChannel(address));
  stub.UnaryCall(&context, method, {}, &request, &response,
                 [&code](const grpc::Status& status) { code.set_value(status.error_code()); });
  return code.get_future().get();
}

std::set<std::string> EveryMethod() {
  std::set<std::string> methods;
  for (const auto* file : {v1::Token::descriptor()->file(), v1::Welcome::descriptor()->file(),
                           v1::Histories::descriptor()->file(), v1::Fabric::descriptor()->file(),
                           v1::Ranking::descriptor()->file(), v1::Verdicts::descriptor()->file()}) {
    const google::protobuf::ServiceDescriptor& service = *file->service(0);
    for (int i = 0; i < service.method_count(); ++i) {
      methods.insert("/" + service.full_name() + "/" + service.method(i)->name());
    }
  }
  return methods;
}

TEST_F(AccessTest, EveryCallIsTriedWithEveryRoleAndWithNone) {
  const std::set<std::string> read{"Export",        "GetHistory",  "GetStatus",     "ListActions",
                                   "ListIncidents", "ListImports", "SelectHosts",   "GetFabric",
                                   "Rank",          "Report",      "GetReferences", "ListVerdicts"};
  const std::map<Role, std::set<std::string>> further{
      {Role::kAgent, {"Connect", "ReplaceToken"}},
      {Role::kJoin, {"Enrol"}},
      {Role::kRead, {}},
      {Role::kSubmit, {"Import", "LookUpSeries", "SaveVerdict", "Submit"}},
      {Role::kAdmin,
       {"Act", "Backup", "CreateToken", "Import", "ListTokens", "LookUpSeries", "RevokeToken",
        "RotateTokens", "Submit", "TestChannels", "SaveVerdict", "OrderChecks", "EndChecks"}}};
  const std::string health = "/grpc.health.v1.Health/Check";
  const std::string reflection = "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo";
  for (const bool tls : {false, true}) {
    Start(tls);
    for (auto [role, expected] : further) {
      if (role != Role::kAgent && role != Role::kJoin) expected.insert(read.begin(), read.end());
      expected.insert("Ping");
      const Address address = WithToken("holder", role);
      std::set<std::string> allowed;
      for (const std::string& method : EveryMethod()) {
        const grpc::StatusCode code = Try(address, method);
        if (code == grpc::OK || code == grpc::INVALID_ARGUMENT) {
          allowed.insert(method.substr(method.rfind('/') + 1));
        } else {
          EXPECT_EQ(code, grpc::PERMISSION_DENIED) << method;
        }
      }
      EXPECT_EQ(allowed, expected) << ToString(role);
      for (const std::string& method : {health, reflection})
        EXPECT_EQ(Try(address, method), grpc::OK);
    }

    Address stranger = WithToken("gone", Role::kAdmin);
    ASSERT_EQ(daemon_->Client({"token", "revoke", "gone"}).status, 0);
    std::set<std::string> methods = EveryMethod();
    methods.insert({health, reflection});
    for (const std::string& token : {stranger.token, std::string("bw_0"), std::string()}) {
      stranger.token = token;
      for (const std::string& method : methods)
        EXPECT_EQ(Try(stranger, method), grpc::UNAUTHENTICATED) << method;
    }
  }
}

TEST_F(AccessTest, OneFileJoinsManyMachinesButClaimsNoEnrolledName) {
  Start(/*tls=*/true);
  const std::vector<std::string> join{"--join", Invite("lab.join")};
  ScriptedAgent first({.flags = join});
  const ScriptedAgent second({.host = "rig-08", .flags = join});
  ASSERT_TRUE(first.Logs("connected to the daemon"));
  ASSERT_TRUE(second.Logs("connected to the daemon"));
  first.Kill();
  const ScriptedAgent impostor({.flags = join});
  EXPECT_TRUE(impostor.Logs("cannot join"));
  EXPECT_THAT(impostor.log(), testing::ContainsRegex("rig-07 (is enrolled )?already"));

  // The file is not needed again, and no secret is kept by the daemon.
  const std::string secret = ReadTextFile(join[1]);
  ASSERT_EQ(daemon_->Client({"token", "revoke", "invitation"}).status, 0);
  first.Set("77");
  first.Start();
  EXPECT_TRUE(Eventually(
      [&] { return daemon_->Client({"export"}).output.find("[77.0]") != std::string::npos; }));
  for (const std::string& name : ListFolder(daemon_->folder().path())) {
    EXPECT_THAT(ReadSystemFile(daemon_->folder().File(name)).value_or(""),
                Not(HasSubstr(secret.substr(secret.find("bw_"), 30))));
  }
}

TEST_F(AccessTest, RevokingEndsAnAgentsStreamUntilItGetsANewInvitation) {
  Start(/*tls=*/true);
  const ScriptedAgent agent({.flags = {"--join", Invite("lab.join")}});
  ASSERT_TRUE(agent.Logs("connected to the daemon"));
  ASSERT_EQ(daemon_->Client({"token", "revoke", "rig-07"}).status, 0);
  ASSERT_TRUE(agent.Logs("revoked"));
  EXPECT_THAT(agent.Ask({"doctor"}).output, HasSubstr("BAD  connection"));
  Invite("lab.join");
  EXPECT_TRUE(Eventually([&] { return agent.Ask({"health"}).status == 0; }));
}

TEST_F(AccessTest, AnAgentThatKnowsItsServerSaysThatItWaitsForTheJoinFile) {
  Start(/*tls=*/true);
  const std::string server = ReadAddressFile(ReadConfigFile(Invite("other.join"))).ToString();
  const ScriptedAgent agent({.flags = {"--server", server, "--join", files_.File("lab.join")}});
  ASSERT_TRUE(agent.Logs("has not joined yet"));
  Invite("lab.join");
  EXPECT_TRUE(agent.Logs("connected to the daemon"));
}

TEST_F(AccessTest, AnInvitationExpiresAndPinsTheAuthority) {
  Start(/*tls=*/true);
  const std::string expired = Invite("old.join", "1s");
  ASSERT_TRUE(Eventually([&] {
    return daemon_->Client({"token", "list"}).output.find("expired") != std::string::npos;
  }));
  EXPECT_TRUE(ScriptedAgent({.flags = {"--join", expired}}).Logs("expired"));

  Address forged = WithToken("invitation", Role::kJoin);
  forged.authority = MakeAuthority(SystemClock().Now()).certificate;
  WriteFile(files_.File("forged.join"), AddressFileText(forged));
  EXPECT_TRUE(ScriptedAgent({.flags = {"--join", files_.File("forged.join")}})
                  .Logs("its certificate is refused"));
}

TEST_F(AccessTest, AnAgentWritesOnlyAsItsOwnHostAndCiNeedsOnlyVariables) {
  Start(/*tls=*/true);
  const Address agent = WithToken("rig-08", Role::kAgent);
  WriteFile(files_.File("token"), agent.token);
  const ScriptedAgent other({.flags = {"--server", agent.ToString(), "--token-file",
                                       files_.File("token"), "--authority", files_.File("ca")}});
  EXPECT_TRUE(other.Logs("this agent is enrolled as rig-08"));

  const std::string variables =
      daemon_->Client({"token", "create", "ci", "--role", "submit"}).output;
  const Finished submit =
      Execute({"/bin/sh", "-c", variables + R"("$0" submit "$1" && "$0" doctor)",
               Program("benchwatch"), TestFile("fixtures/every_field.jsonl")});
  EXPECT_THAT(submit.output, AllOf(StartsWith("Stored 3 results."), HasSubstr("ok   certificate")));
}

}  // namespace
}  // namespace benchwatch::access_test
