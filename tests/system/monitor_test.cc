// Real agents and daemons, as processes.

#include <filesystem>

#include "core/base/text.h"
#include "tests/support/helpers.h"
#include "tests/support/hook_server.h"
#include "tests/support/scripted_agent.h"

namespace benchwatch::monitor_test {
namespace {

std::vector<std::string> Field(const std::vector<Json>& objects, const std::string& name) {
  std::vector<std::string> values;
  values.reserve(objects.size());
  for (const Json& object : objects) values.push_back(object[name].AsText());
  return values;
}

Json StatusOf(const TestDaemon& daemon) { return daemon.Client({"status", "--json"}).json(); }

bool Delivered(const TestDaemon& daemon, const HookServer& hook, std::size_t notices) {
  return Eventually([&] {
    return hook.events().size() >= notices &&
           Field(StatusOf(daemon)["channels"].Items(), "waiting") ==
               std::vector<std::string>{"0", "0"};
  });
}

TEST(Monitor, AlertsOnceAnnouncesRecoveryAndLosesNothingThroughKills) {
  HookServer hook;
  TestDaemon daemon("[[notify]]\nkind = 'webhook'\ngroup_wait = '0s'\nurl = '" + hook.url() + "'");
  ScriptedAgent agent(daemon);
  ASSERT_TRUE(agent.Measure("100", 12));
  ASSERT_TRUE(Eventually([&] { return StatusOf(daemon)["measurements"].AsInteger() >= 12; }));

  // The slowdown begins while the daemon is dead, and the agent dies with it in its outbox.
  daemon.Kill();
  ASSERT_TRUE(agent.Measure("110", 5));
  ASSERT_TRUE(agent.Hold());
  agent.Kill();
  agent.Set("110");
  agent.Start();
  daemon.Start();
  ASSERT_TRUE(Delivered(daemon, hook, 1));

  // These kills come in mid-stream.
  for (int kill = 0; kill < 3; ++kill) {
    const std::int64_t stored = StatusOf(daemon)["measurements"].AsInteger();
    ASSERT_TRUE(Eventually([&] { return StatusOf(daemon)["measurements"].AsInteger() > stored; }));
    daemon.Kill();
    daemon.Start();
  }
  EXPECT_THAT(hook.events(), ElementsAre("opened"));

  agent.Set("100");
  ASSERT_TRUE(Delivered(daemon, hook, 2));
  ASSERT_TRUE(agent.Hold());
  ASSERT_TRUE(Eventually([&] { return daemon.Exported().size() >= agent.ledger().size(); }));
  EXPECT_EQ(Field(daemon.Exported(), "id"), agent.ledger());
  EXPECT_THAT(hook.events(), ElementsAre("opened", "resolved"));
  EXPECT_THAT(Field(daemon.Client({"incidents", "--json"}).json().Items(), "title"),
              ElementsAre(StartsWith("rig-07 cpu: gemm is 10% slower")));
  EXPECT_THAT(daemon.log(), AllOf(HasSubstr("ALERT #1"), HasSubstr("RESOLVED #1")));
}

TEST(Monitor, OneBadRunOfAnHourlyJobIsConfirmedByExtraRuns) {
  const TestDaemon daemon("[detection]\nconfirm_spacing = '10ms'");
  ScriptedAgent agent(daemon, "interval = '1h'\nlearning_runs = 10\nlearning_interval = '10ms'");
  ASSERT_TRUE(Eventually([&] { return daemon.Exported().size() == 10; }));
  agent.Kill();
  agent.Set("101");
  agent.Start({"--run-now"});

  ASSERT_TRUE(Eventually([&] { return daemon.log().find("ALERT") != std::string::npos; }));
  EXPECT_THAT(daemon.log(), AllOf(HasSubstr("confirmed by 4 extra runs"),
                                  HasSubstr("reproduce: benchwatch run gemm 8 --device cpu")));
  EXPECT_EQ(std::ranges::count(Field(daemon.Exported(), "confirmation"), ""), 11);
}

TEST(Monitor, TheAgentGoesOnAfterACrashAHangAndARefusal) {
  const TestDaemon daemon;
  ScriptedAgent agent(daemon, "interval = '30ms'\ntimeout = '1s'");
  const auto sees = [&daemon](const std::string& field, const std::string& value) {
    return Eventually(
        [&] { return std::ranges::count(Field(daemon.Exported(), field), value) > 0; });
  };
  ASSERT_TRUE(sees("outcome", "ok"));
  agent.Set("crash");
  EXPECT_TRUE(sees("outcome", "failed"));
  agent.Set("hang");
  EXPECT_TRUE(sees("outcome", "timeout"));
  agent.Set("bytes");
  EXPECT_TRUE(Eventually(
      [&] { return StatusOf(daemon)["hosts"].Items().at(0)["dropped_results"].AsInteger() > 0; }));
  agent.Set("77");
  EXPECT_TRUE(sees("samples", "[77.0]"));
}

TEST(Monitor, ASecondAgentCannotTakeAConnectedHostsName) {
  const TestDaemon daemon;
  const ScriptedAgent first(daemon);
  ASSERT_TRUE(Eventually([&] { return !daemon.Exported().empty(); }));
  const ScriptedAgent second(daemon);
  EXPECT_TRUE(Eventually(
      [&] { return second.log().find("another agent has the name rig-07") != std::string::npos; }));
}

TEST(Monitor, TheDaemonGuardsItsSocketAndItsFolder) {
  TestDaemon daemon;
  const std::string socket = daemon.folder().File("benchwatch.sock");
  EXPECT_EQ(static_cast<int>(std::filesystem::status(socket).permissions()), 0660);

  const Finished same_folder =
      Execute({Program("benchwatchd"), "--state-dir", daemon.folder().path()});
  EXPECT_THAT(same_folder.output, HasSubstr("another daemon is using this folder"));
  EXPECT_THAT(ErrorOf([&] { const TestDaemon same_socket("[listen]\nsocket = '" + socket + "'"); }),
              HasSubstr("something is already listening here"));
  EXPECT_EQ(daemon.Client({"status"}).status, 0);

  const ScriptedAgent agent(daemon);
  ASSERT_TRUE(Eventually([&] { return !daemon.Exported().empty(); }));
  EXPECT_EQ(ToString(*daemon.process().Terminate(3min)), "exited with status 0");
}

TEST(Monitor, LocalMeasuresAtOnceAndTheClientFindsItWithoutFlags) {
  const TemporaryFolder home;
  const auto command = [&home](std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(),
                     {"/usr/bin/env", "-u", "BENCHWATCH_SERVER",
                      "XDG_STATE_HOME=" + home.File("a b%41?"), Program("benchwatch")});
    return arguments;
  };
  ChildProcess local(command({"local"}), {ChildProcess::Output::kToFile, home.File("log")});
  ASSERT_TRUE(Eventually([&] {
    return Execute(command({"history", "gemm"})).status == 0;
  })) << ReadTextFile(home.File("log"));
  EXPECT_THAT(Execute(command({"status"})).output,
              AllOf(HasSubstr("online"), HasSubstr("learning")));
  EXPECT_THAT(Execute(command({"export", "gemm"})).output, HasSubstr(R"("environment":{)"));
  EXPECT_THAT(Execute(command({"local"})).output, HasSubstr("a daemon is running here already"));
  // The output is no terminal, so the link with the token is only in a private file.
  const std::string log = ReadTextFile(home.File("log"));
  EXPECT_THAT(log, AllOf(HasSubstr("/sign-in-link"), Not(HasSubstr("#token="))));

  EXPECT_EQ(ToString(*local.Terminate(3min)), "exited with status 0");
  EXPECT_EQ(Execute(command({"status"})).status, 3);
}

TEST(Monitor, TheDemoCatchesARealSlowdownAndCleansUp) {
  const TemporaryFolder scratch;
  const Finished demo =
      Execute({"/usr/bin/env", "TMPDIR=" + scratch.path(), Program("benchwatch"), "demo"});
  EXPECT_EQ(demo.status, 0) << demo.output;
  EXPECT_THAT(demo.output,
              AllOf(HasSubstr("ALERT #"), HasSubstr("% slower"), HasSubstr("RESOLVED #")));
  EXPECT_THAT(ListFolder(scratch.path()), IsEmpty());
}

}  // namespace
}  // namespace benchwatch::monitor_test
