// Nothing that the agent waits for may delay anything else that it does.

#include <fmt/core.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <future>

#include "core/os/network.h"
#include "core/os/unix_socket.h"
#include "core/rpc/node_protocol.h"
#include "core/sql/sqlite.h"
#include "tests/support/scripted_agent.h"

namespace benchwatch::agent_loop_test {
namespace {

pid_t WorkerOf(const ScriptedAgent& agent) {
  return static_cast<pid_t>(std::stoi(ReadTextFile(agent.folder().File("worker.pid"))));
}

NodeState Ask(const ScriptedAgent& agent, const NodeRequest& request, Duration timeout) {
  return DecodeNodeAnswer(
      AskSocket(agent.folder().File("agent.sock"), EncodeNodeRequest(request), timeout));
}

// While another connection is writing to a database, the agent's own writes wait for five seconds.
TEST(AgentLoop, AHoldEndsTheWorkerWhileTheDiskIsStalledAndIsSavedAfterwards) {
  const TestDaemon daemon;
  ScriptedAgent agent(daemon);
  ASSERT_TRUE(agent.Hold());
  SqliteDatabase state(agent.folder().File("agent.db"));
  {
    const Transaction stall(state);
    EXPECT_EQ(ErrorOf([&] { Ask(agent, {NodeRequest::Kind::kHold, "job", 1h}, 4s); }), "");
    EXPECT_NE(kill(WorkerOf(agent), 0), 0);
  }
  EXPECT_TRUE(Eventually([&] { return state.Integer("SELECT count(*) FROM holds") > 0; }));
}

// A process that is traced stays, even when killed, until its tracer has waited for it.
TEST(AgentLoop, AHoldThatWaitsForAWorkerDelaysNoOtherRequest) {
  const TestDaemon daemon;
  ScriptedAgent agent(daemon);
  ASSERT_TRUE(agent.Hold());
  const pid_t worker = WorkerOf(agent);
  if (ptrace(PTRACE_SEIZE, worker, 0, 0) != 0) GTEST_SKIP() << "ptrace is not allowed here";
  auto hold = std::async(std::launch::async, [&] {
    return ErrorOf([&] { Ask(agent, {NodeRequest::Kind::kHold, "job", 1h}, 1min); });
  });
  const SqliteDatabase state(agent.folder().File("agent.db"));
  ASSERT_TRUE(Eventually([&] { return state.Integer("SELECT count(*) FROM holds") > 0; }));

  EXPECT_EQ(Ask(agent, {}, 1min).host, "rig-07");
  EXPECT_EQ(hold.wait_for(200ms), std::future_status::timeout);
  EXPECT_THAT(hold.get(), HasSubstr("a worker has not gone yet"));
  while (waitpid(worker, nullptr, __WALL) == worker) {
  }
}

TEST(AgentLoop, ItStopsAtOnceWhileJoiningADaemonThatDoesNotAnswer) {
  TestDaemon daemon(fmt::format("[listen]\ngrpc = '127.0.0.1:{}'", FindFreePort(0)));
  const std::string join_file = daemon.folder().File("lab.join");
  ASSERT_EQ(daemon.Client({"invite", join_file}).status, 0);
  kill(daemon.process().id(), SIGSTOP);
  ScriptedAgent agent({.flags = {"--join", join_file}});
  ASSERT_TRUE(
      Eventually([&] { return std::filesystem::exists(agent.folder().File("enrolment.toml")); }));
  EXPECT_EQ(ToString(*agent.process().Terminate(5s)), "exited with status 0");
}

TEST(AgentLoop, AReloadKeepsTheStreamAndTheWorkerUnlessTheirSettingsChange) {
  const TestDaemon daemon;
  ScriptedAgent agent(daemon);
  const std::string file = agent.folder().File("agent.toml");
  const std::string config = ReadTextFile(file);
  const auto reload = [&](const std::string& text) {
    WriteFile(file, text);
    kill(agent.process().id(), SIGHUP);
  };
  ASSERT_TRUE(agent.Logs("connected to the daemon") && agent.Hold());
  const pid_t worker = WorkerOf(agent);

  reload("[[jbo]]");
  ASSERT_TRUE(agent.Logs("keeping the old config"));
  reload(config + "[labels]\nrack = 3");
  ASSERT_TRUE(agent.Logs("reloading"));
  EXPECT_EQ(Ask(agent, {}, 1min).link_problem, "");
  EXPECT_EQ(kill(worker, 0), 0);
  EXPECT_THAT(agent.log(), Not(HasSubstr("no link")));

  reload("host = 'rig-08'" + config.substr(config.find('\n')));
  EXPECT_TRUE(Eventually([&] { return kill(worker, 0) != 0; }));
  agent.Set("100");
  EXPECT_TRUE(Eventually([&] {
    return std::ranges::any_of(
        daemon.Exported(), [](const Json& result) { return result["host"].AsText() == "rig-08"; });
  }));
}

TEST(AgentLoop, AHoldInTheOlderJsonFormatIsRefusedInThatFormat) {
  const TestDaemon daemon;
  const ScriptedAgent agent(daemon);
  ASSERT_TRUE(agent.Logs("is measuring"));
  const std::string answer = AskSocket(agent.folder().File("agent.sock"),
                                       "{\"kind\":1,\"name\":\"job\",\"duration\":1}\n", 1min);
  EXPECT_THAT(Json::Parse(answer, "answer")["error"].AsText(), HasSubstr("another release"));
  EXPECT_THAT(ErrorOf([] { DecodeNodeAnswer("{\"error\":\"the request: bad JSON\"}\n"); }),
              HasSubstr("another release"));
}

}  // namespace
}  // namespace benchwatch::agent_loop_test
