// The fleet's suite, maintenance, heartbeats and the rotation of tokens, with real processes.

#include <fmt/core.h>

#include <algorithm>
#include <csignal>
#include <filesystem>

#include "core/base/text.h"
#include "core/config/config_file.h"
#include "core/config/secrets.h"
#include "core/rpc/access_client.h"
#include "tests/support/hook_server.h"
#include "tests/support/scripted_agent.h"
#include "tests/support/test_store.h"

namespace benchwatch::running_fleet_test {
namespace {

std::string FleetGemm(int size) {
  return fmt::format(
      "[[job]]\nkind = 'gemm'\ngeometry = {}\ninterval = '50ms'\nlabels = {{ rack = '3' }}\n",
      size);
}

TEST(RunningFleet, AnAgentFollowsTheSuiteThroughAReloadAnOutageAndMaintenance) {
  const HookServer hook;
  TestDaemon daemon(FleetGemm(16) + "[[heartbeat]]\ninterval = '1s'\nurl = '" + hook.url() + "'\n");
  ScriptedAgent agent(daemon);
  const auto status = [&daemon] { return daemon.Client({"status"}).output; };
  const auto runs = [&daemon](const std::string& job) {
    return Eventually([&] {
      return std::ranges::any_of(
          daemon.Exported(), [&job](const Json& result) { return result["job"].AsText() == job; });
    });
  };
  const std::string own = "host = 'rig-07'\n[labels]\nrack = '3'\n[sharing]\ncheck_idle = false\n";
  WriteFile(agent.folder().File("agent.toml"), own + "[[job]]\nkind = 'gemm'\ngeometry = 8\n");
  agent.Start();
  EXPECT_TRUE(Eventually([&] {
    return status().find("The suite differs on rig-07: it runs its own jobs") != std::string::npos;
  }));
  EXPECT_TRUE(Eventually([&] { return hook.requests() > 0; }));

  WriteFile(agent.folder().File("agent.toml"), own);
  kill(agent.process().id(), SIGHUP);
  EXPECT_TRUE(runs("gemm 16"));
  WriteFile(daemon.folder().File("daemon.toml"), FleetGemm(32));
  kill(daemon.process().id(), SIGHUP);
  EXPECT_TRUE(runs("gemm 32"));
  EXPECT_THAT(status(), Not(HasSubstr("differs")));

  daemon.Kill();
  agent.Start();
  EXPECT_TRUE(agent.Logs("following the fleet's suite: gemm 32"));
  EXPECT_TRUE(agent.Measure("100", 2));

  daemon.Start();
  EXPECT_EQ(daemon.Client({"maintenance", "--label", "rack=3"}).status, 2);
  EXPECT_EQ(
      daemon.Client({"maintenance", "--label", "rack=3", "--for", "1h", "--why", "fans"}).status,
      0);
  EXPECT_TRUE(
      Eventually([&] { return status().find("deferred: maintenance by") != std::string::npos; }));
  EXPECT_THAT(daemon.Client({"maintenance", "--list"}).output,
              AllOf(HasSubstr("in force"), HasSubstr("fans")));
  EXPECT_EQ(daemon.Client({"maintenance", "--end", "1"}).status, 0);
  EXPECT_TRUE(agent.Measure("100", 2));
  EXPECT_EQ(daemon.Client({"maintenance", "--json"}).json().Dump(), "[]");
}

TEST(RunningFleet, ADaemonThatCannotStartSendsNoHeartbeat) {
  const HookServer hook;
  const TemporaryFolder folder;
  const std::string taken = Split(hook.url(), "/").at(1);
  WriteFile(folder.File("daemon.toml"),
            fmt::format("[listen]\nhttp = '{}'\n[[heartbeat]]\nurl = '{}'\n", taken, hook.url()));
  const Finished daemon = Execute({Program("benchwatchd"), "--state-dir", folder.File("state"),
                                   "--config", folder.File("daemon.toml")});
  EXPECT_NE(daemon.status, 0);
  EXPECT_THAT(daemon.output, HasSubstr(taken));
  EXPECT_EQ(hook.requests(), 0);
}

TEST(RunningFleet, LocalTakesAPortAndRefusesOneThatIsTaken) {
  const TemporaryFolder folder;
  const std::string port = std::to_string(FindFreePort(0));
  const auto local = [&](const std::string& name) {
    return std::vector<std::string>{Program("benchwatch"), "local",  "--state-dir",
                                    folder.File(name),     "--port", port};
  };
  ChildProcess first(local("first"), {ChildProcess::Output::kToFile, folder.File("log")});
  const Address dashboard{.endpoint = {"127.0.0.1", std::stoi(port)}};
  ASSERT_TRUE(Eventually([&] { return WhyUnreachable(dashboard).empty(); }));
  const Finished second = Execute(local("second"));
  EXPECT_EQ(second.status, 2);
  EXPECT_THAT(second.output, HasSubstr("port " + port + " is in use"));
  first.Terminate(30s);
}

class TokenRotationTest : public testing::Test {
 protected:
  TokenRotationTest() {
    EXPECT_EQ(daemon_.Client({"invite", daemon_.folder().File("join")}).status, 0);
    agent_.emplace(ScriptedAgent::Options{.job = "interval = '1h'",
                                          .flags = {"--join", daemon_.folder().File("join")}});
    EXPECT_TRUE(Eventually([this] { return !daemon_.Exported().empty(); }));
  }

  [[nodiscard]] std::string TokenFile() const { return agent_->folder().File("enrolment.toml"); }
  [[nodiscard]] Address Saved() const { return ReadAddressFile(ReadConfigFile(TokenFile())); }
  static bool IsValid(const Address& own) {
    return ErrorOf([&] { ReplaceToken(own, ""); }).find("too short") != std::string::npos;
  }
  // Waits until the agent has one valid token, which is not to be rotated.
  bool Settles() {
    return Eventually([this] {
      std::vector<Token> tokens = ListTokens(AddressInFolder(daemon_.folder().path()));
      std::erase_if(tokens,
                    [](const Token& token) { return token.role != Role::kAgent || token.revoked; });
      return tokens.size() == 1 && !tokens[0].rotation_asked;
    });
  }
  void Rotate() { EXPECT_EQ(daemon_.Client({"token", "rotate", "rig-*"}).status, 0); }

  std::string listen_ = fmt::format("[listen]\ngrpc = '127.0.0.1:{}'\n", FindFreePort(0));
  TestDaemon daemon_{kStayOnSqlite + listen_};
  std::optional<ScriptedAgent> agent_;
};

TEST_F(TokenRotationTest, KeepsTheStreamOpenAndSurvivesTheRestoreOfAnOlderBackup) {
  const Address old = Saved();
  const std::string backup = daemon_.folder().File("backup");
  ASSERT_EQ(daemon_.Client({"backup", backup}).status, 0);
  EXPECT_EQ(daemon_.Client({"token", "rotate", "nobody"}).status, 2);
  Rotate();
  ASSERT_TRUE(Settles());
  EXPECT_FALSE(IsValid(old));
  EXPECT_TRUE(IsValid(Saved()));
  EXPECT_THAT(
      daemon_.log() + agent_->log(),
      AllOf(Not(HasSubstr("disconnected")), Not(HasSubstr("no link")), Not(HasSubstr("bw_"))));

  for (const bool is_database_lost : {false, true}) {
    agent_->Kill();
    daemon_.Kill();
    for (const char* file : {"benchwatch.db", "benchwatch.db-wal", "benchwatch.db-shm"}) {
      if (is_database_lost) std::filesystem::remove(daemon_.folder().File(file));
    }
    const Finished restore = Execute(
        {Program("benchwatchd"), "--state-dir", daemon_.folder().path(), "--restore", backup});
    ASSERT_EQ(restore.status, 0);
    daemon_.Start();
    EXPECT_EQ(IsValid(old), is_database_lost);
    agent_->Start();
    EXPECT_TRUE(agent_->Logs("connected to the daemon"));
  }
}

TEST_F(TokenRotationTest, EndsWellIfBothSidesCrashAtAnyStep) {
  // The test takes the agent's first steps itself: none, the offer, and the offer and the saving.
  for (int steps = 0; steps < 3; ++steps) {
    agent_->Kill();
    Rotate();
    const Address old = Saved();
    Address next = old;
    next.token = NewToken();
    if (steps > 0) {
      ASSERT_TRUE(ReplaceToken(old, next.token));
    }
    if (steps > 1) WriteFile(TokenFile(), AddressFileText(next) + "enrolled = true\n");
    daemon_.Kill();
    daemon_.Start();
    agent_->Start();
    ASSERT_TRUE(Settles()) << steps;
    EXPECT_FALSE(IsValid(old));
    EXPECT_TRUE(IsValid(Saved()));
    EXPECT_EQ(IsValid(next), steps == 2);
    EXPECT_THAT(agent_->log(), Not(HasSubstr("no link")));
  }
}

TEST_F(TokenRotationTest, OldTokensRotateByThemselvesAndOneFromAFileIsReplacedByHand) {
  const Address old = Saved();
  WriteFile(daemon_.folder().File("daemon.toml"), listen_ + "[tokens]\nrotate_every = '1s'\n");
  const TimePoint joined = SystemClock().Now();
  ASSERT_TRUE(Eventually([joined] { return SystemClock().Now() > joined + 1s; }));
  kill(daemon_.process().id(), SIGHUP);
  ASSERT_TRUE(Eventually([&] { return !IsValid(old); }));

  agent_->Kill();
  daemon_.Kill();
  WriteFile(daemon_.folder().File("daemon.toml"), listen_);
  daemon_.Start();
  const Finished made =
      daemon_.Client({"token", "create", "rig-07", "--role", "agent", "--replace", "--json"});
  WriteFile(daemon_.folder().File("token"), made.json()["token"].AsText());
  agent_->Restart({"--server", old.ToString(), "--token-file", daemon_.folder().File("token")});
  ASSERT_TRUE(agent_->Logs("connected to the daemon"));
  kill(daemon_.process().id(), SIGHUP);  // The periodic checks then run at once.
  ASSERT_TRUE(Settles());
  EXPECT_FALSE(IsValid(Saved()));
}

}  // namespace
}  // namespace benchwatch::running_fleet_test
