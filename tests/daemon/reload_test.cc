// SIGHUP to a real daemon, with real agents on its socket and on loopback.

#include <fmt/core.h>

#include <csignal>

#include "core/base/regex.h"
#include "core/os/network.h"
#include "core/os/temporary_folder.h"
#include "core/tls/certificates.h"
#include "tests/daemon/web/web_client.h"
#include "tests/support/hook_server.h"
#include "tests/support/scripted_agent.h"

namespace benchwatch::daemon::reload_test {
namespace {

using testing::ContainsRegex;

std::string Listen(int grpc_port, int http_port) {
  return fmt::format("[listen]\ngrpc = '127.0.0.1:{}'\nhttp = '127.0.0.1:{}'\n", grpc_port,
                     http_port);
}

class ReloadTest : public testing::Test {
 protected:
  ReloadTest() { EXPECT_TRUE(Stores("rig-07")); }

  // Returns what the daemon has logged from the signal until the end of the reload.
  std::string Reload(const std::string& config) {
    const std::size_t before = daemon_.log().size();
    WriteFile(daemon_.folder().File("daemon.toml"), config);
    kill(daemon_.process().id(), SIGHUP);
    const Regex end("new config is in force|the old config");
    EXPECT_TRUE(Eventually([&] { return end.Find(daemon_.log(), before).has_value(); }));
    return daemon_.log().substr(before);
  }

  // Whether a further result of `host` arrives.
  bool Stores(const std::string& host) {
    const auto count = [&] {
      return std::ranges::count(daemon_.Exported(), host,
                                [](const Json& result) { return result["host"].AsText(); });
    };
    return Eventually([&, before = count()] { return count() > before; });
  }

  bool Shows(const std::string& command, const std::string& text) {
    return Eventually(
        [&] { return daemon_.Client({command}).output.find(text) != std::string::npos; });
  }

  Finished Submit(const std::string& line) {
    WriteFile(files_.File("result"), line);
    return daemon_.Client({"submit", files_.File("result")});
  }

  ScriptedAgent::Options Invite() {
    EXPECT_EQ(daemon_.Client({"invite", files_.File("join")}).status, 0);
    return {"rig-08", kJob, {"--join", files_.File("join")}};
  }

  int PortAfter(const std::string& text) {
    return PortInLog(daemon_.folder().File("daemon.log"), text + "127.0.0.1:");
  }

  // The agent on the socket has kept its first stream through every reload.
  void TearDown() override {
    EXPECT_TRUE(Stores("rig-07"));
    EXPECT_THAT(daemon_.log(), Not(HasSubstr("rig-07 has disconnected")));
    EXPECT_EQ(ToString(*daemon_.process().Terminate(3min)), "exited with status 0");
  }

  static constexpr const char* kJob = "interval = '200ms'";
  TemporaryFolder files_;
  TestDaemon daemon_;
  ScriptedAgent agent_{daemon_, kJob};
};

TEST_F(ReloadTest, ANewRuleJudgesStoredRunsAndANewChannelHearsOfThem) {
  const HookServer first;
  const HookServer second;
  const std::string rule = "[[rule]]\nbenchmark = 'gemm*'\nat_most = '1'\n";
  const auto channel = [](const std::string& name, const HookServer& hook) {
    return fmt::format("[[notify]]\nkind = 'webhook'\ngroup_wait = '0s'\nname = '{}'\nurl = '{}'\n",
                       name, hook.url());
  };
  Reload(rule + channel("first", first));
  ASSERT_TRUE(Eventually([&] { return first.requests() > 0; }));

  Reload(rule + channel("second", second) + "host = 'another-host'");
  EXPECT_EQ(daemon_.Client({"notify", "test", "first"}).status, 2);
  EXPECT_THAT(daemon_.Client({"status", "--json"}).json()["channels"].Dump(),
              AllOf(HasSubstr("second"), Not(HasSubstr("first"))));
  EXPECT_TRUE(Stores("rig-07"));
  EXPECT_EQ(second.requests(), 0);

  Reload("public_url = 'https://lab.example'\n" + rule + channel("second", second));
  ASSERT_TRUE(Eventually([&] { return !second.accepted().empty(); }));
  EXPECT_THAT(second.accepted().front().Dump(), HasSubstr("https://lab.example/incident/1"));
}

TEST_F(ReloadTest, NewLimitsAndANewMainBranchTakeEffect) {
  const std::string result =
      R"({"benchmark": "b", "host": "rig-07", "unit": "us", "samples": [1]})";
  Reload("main_branch = 'trunk'\n[limits]\nseries_per_host = 1\n");
  EXPECT_THAT(Submit(result).output, HasSubstr("series_per_host"));
  EXPECT_THAT(daemon_.Client({"export"}).output, HasSubstr("trunk"));

  Reload("[limits]\nrequests_per_second = 1\n");
  EXPECT_TRUE(Shows("incidents", "over the limit of 1 requests a second"));
  Reload("[limits]\nrequests_per_second = 100000\n");
  EXPECT_TRUE(Eventually([&] { return Submit(result).status == 0; }));
}

TEST_F(ReloadTest, ANewRetentionTrimsSamples) {
  ASSERT_EQ(
      Submit(R"({"benchmark": "b", "unit": "us", "samples": [1, 2, 3, 4, 5, 6, 777]})").status, 0);
  const auto has_samples = [this] {
    return daemon_.Client({"export"}).output.find("777.0") != std::string::npos;
  };
  ASSERT_TRUE(has_samples());
  Reload("[storage]\nkeep_samples = '1s'\n");
  EXPECT_TRUE(Eventually([&] { return !has_samples(); }));
}

TEST_F(ReloadTest, UnchangedListenersKeepRunningAndTheDashboardTakesItsNewSettings) {
  Reload(Listen(0, 0));
  const int port = PortAfter("the dashboard is at http://");
  const ScriptedAgent remote(Invite());
  ASSERT_TRUE(Stores("rig-08"));
  const Call by_name{.headers = {{"Host", "lab.example"}}};
  EXPECT_EQ(Fetch(port, "/", by_name).status, 403);
  EXPECT_THAT(Fetch(port, "/metrics").body, HasSubstr("benchwatch_series_value"));

  EXPECT_THAT(Reload("public_url = 'https://lab.example'\n[web]\nper_series_metrics = false\n" +
                     Listen(0, 0)),
              Not(ContainsRegex("listening|dashboard")));
  EXPECT_EQ(Fetch(port, "/", by_name).status, 200);
  EXPECT_THAT(Fetch(port, "/metrics").body, Not(HasSubstr("benchwatch_series_value")));
  EXPECT_TRUE(Stores("rig-08"));
  EXPECT_THAT(daemon_.log(), Not(HasSubstr("disconnected")));

  Reload("");
  EXPECT_EQ(Fetch(port, "/").status, 0);
  EXPECT_THAT(daemon_.Client({"invite", files_.File("late")}).output,
              HasSubstr("does not listen on TCP"));
}

TEST_F(ReloadTest, NewTlsSettingsRestartOnlyTheTcpListener) {
  const std::string listen = Listen(FindFreePort(0), 0);
  Reload(listen);
  const KeyPair authority = MakeAuthority(SystemClock().Now());
  const KeyPair server = MakeServerCertificate(authority, {}, SystemClock().Now());
  WriteFile(files_.File("ca"), authority.certificate);
  WriteFile(files_.File("pem"), server.certificate + server.key);
  const std::string tls =
      fmt::format("[tls]\ncertificate = '{0}'\nkey = '{0}'\nauthority = '{1}'\n",
                  files_.File("pem"), files_.File("ca"));
  EXPECT_THAT(Reload(listen + tls), AllOf(HasSubstr("with TLS"), Not(HasSubstr("dashboard"))));
  const ScriptedAgent remote(Invite());
  EXPECT_TRUE(Stores("rig-08"));
  EXPECT_THAT(Reload(listen + tls), Not(ContainsRegex("listening|disconnected")));
}

TEST_F(ReloadTest, AConfigThatCannotStartChangesNothing) {
  Reload(Listen(0, 0));
  const int grpc_port = PortAfter("is listening on ");
  const int http_port = PortAfter("the dashboard is at http://");
  const ScriptedAgent remote(Invite());
  ASSERT_TRUE(Stores("rig-08"));
  EXPECT_THAT(Reload("[[notfy]]"), HasSubstr("keeping the old config"));
  EXPECT_THAT(Reload("main_branch = 'trunk'\n[listen]\ngrpc = 'localhost:0'\nsocket = '" +
                     files_.File("absent/socket") + "'"),
              HasSubstr("going back to the old config"));
  EXPECT_TRUE(Stores("rig-08"));
  EXPECT_THAT(daemon_.log(), Not(HasSubstr("disconnected")));
  EXPECT_THAT(daemon_.Client({"export"}).output, Not(HasSubstr("trunk")));

  // The two servers can exchange their ports, and get them back if the new config then fails.
  EXPECT_THAT(Reload(Listen(http_port, grpc_port)), HasSubstr("is in force"));
  EXPECT_THAT(Reload(Listen(grpc_port, grpc_port)), HasSubstr("going back to the old config"));
  EXPECT_TRUE(Eventually([&] { return Fetch(grpc_port, "/healthz").status == 200; }));
}

TEST(Reload, TheSocketMovesToItsNewPath) {
  TestDaemon daemon;
  const std::string path = daemon.folder().File("new.sock");
  WriteFile(daemon.folder().File("daemon.toml"), "[listen]\nsocket = '" + path + "'");
  kill(daemon.process().id(), SIGHUP);
  ASSERT_TRUE(Eventually([&] { return daemon.log().find("in force") != std::string::npos; }));
  EXPECT_EQ(Execute({Program("benchwatch"), "--server", "unix:" + path, "status"}).status, 0);
  EXPECT_EQ(daemon.Client({"status"}).status, 3);
}

}  // namespace
}  // namespace benchwatch::daemon::reload_test
