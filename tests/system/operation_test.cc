// Running the services as an admin, systemd and Slurm would.

#include <fmt/core.h>
#include <netinet/in.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "core/os/accounts.h"
#include "core/os/descriptor.h"
#include "core/os/temporary_folder.h"
#include "tests/support/hook_server.h"
#include "tests/support/scripted_agent.h"

namespace benchwatch::operation_test {
namespace {

std::string SlurmScript(const std::string& name) { return TestFile("../packaging/slurm/" + name); }

Finished RunForSlurm(const ScriptedAgent& agent, std::vector<std::string> arguments) {
  WriteScript(agent.folder().File("logger"), R"(echo "logger $*")");
  arguments.insert(
      arguments.begin(),
      {"/usr/bin/env", "-i", "BENCHWATCH_BIN=" + Program("") + ":" + agent.folder().path(),
       "BENCHWATCH_AGENT_SOCKET=" + agent.folder().File("agent.sock"), "SLURM_JOB_ID=7",
       "SLURMD_NODENAME=rig-07"});
  return Execute(arguments);
}

bool Shows(const TestDaemon& daemon, const std::string& command, const std::string& text) {
  return Eventually(
      [&] { return daemon.Client({command}).output.find(text) != std::string::npos; });
}

TEST(Operation, ThePrologEndsTheWorkerAndTheEpilogStartsItAgainWithNoDaemon) {
  TestDaemon daemon;
  ScriptedAgent agent(daemon);
  daemon.Kill();
  ASSERT_TRUE(agent.Hold());
  EXPECT_EQ(RunForSlurm(agent, {SlurmScript("prolog")}).status, 0);
  ASSERT_TRUE(agent.Logs("disturbed: held for Slurm job 7"));
  agent.Set("100");
  daemon.Start();
  EXPECT_TRUE(Shows(daemon, "status", "cpu deferred: held for Slurm job 7"));

  EXPECT_EQ(RunForSlurm(agent, {SlurmScript("epilog")}).status, 0);
  EXPECT_TRUE(agent.Measure("100", 1));
  agent.Kill();
  for (const char* script : {"prolog", "epilog"}) {
    const Finished failed = RunForSlurm(agent, {SlurmScript(script)});
    EXPECT_EQ(failed.status, 0);
    EXPECT_THAT(failed.output, AllOf(StartsWith("logger"), HasSubstr("cannot reach an agent")));
  }
}

TEST(Operation, PauseResumeAndTriggerReachTheAgent) {
  const TestDaemon daemon;
  ScriptedAgent agent(daemon, "interval = '1h'");
  ASSERT_TRUE(Eventually([&] { return daemon.Exported().size() == 1; }));
  ASSERT_EQ(daemon.Client({"pause", "rig-*", "--who", "admin", "--why", "deadline"}).status, 0);
  ASSERT_EQ(daemon.Client({"trigger", "rig-07"}).status, 0);
  EXPECT_TRUE(Shows(daemon, "status", "deferred: paused by admin: deadline"));
  ASSERT_EQ(daemon.Client({"resume", "*"}).status, 0);
  EXPECT_TRUE(Eventually([&] { return daemon.Exported().size() == 2; }));
  EXPECT_EQ(daemon.Client({"pause", "nobody"}).status, 2);
}

TEST(Operation, TheDrainScriptFollowsHealthAndLeavesOthersNodesAlone) {
  const TestDaemon daemon;
  ScriptedAgent agent(daemon, "interval = '1h'");
  WriteScript(agent.folder().File("scontrol"), R"(echo "$@")");
  const auto drain = [&agent](const std::string& state,
                              const std::vector<std::string>& flags = {}) {
    WriteScript(agent.folder().File("sinfo"), "echo '" + state + "'");
    std::vector<std::string> arguments{SlurmScript("drain")};
    arguments.insert(arguments.end(), flags.begin(), flags.end());
    return RunForSlurm(agent, arguments).output;
  };
  ASSERT_TRUE(Eventually([&] { return agent.Ask({"health"}).status == 0; }));
  EXPECT_EQ(drain("drain benchwatch: #1"), "update NodeName=rig-07 State=UNDRAIN\n");
  EXPECT_EQ(drain("drain new fans") + drain("down benchwatch: #1") + drain("idle none"), "");

  WriteFile(agent.folder().File("wrong"),
            R"({"benchmark": "b", "host": "rig-07", "outcome": "wrong"})");
  ASSERT_EQ(daemon.Client({"submit", agent.folder().File("wrong")}).status, 0);
  ASSERT_TRUE(Eventually([&] { return agent.Ask({"health"}).status == 1; }));
  EXPECT_EQ(
      drain("alloc none"),
      "update NodeName=rig-07 State=DRAIN Reason=benchwatch: #1 rig-07: b gave a wrong answer\n");
  EXPECT_THAT(drain("idle none", {"--dry-run"}), StartsWith("would run: scontrol update"));
  EXPECT_EQ(drain("drain new fans"), "");
  agent.Kill();
  EXPECT_THAT(drain("drain benchwatch: #1"), Not(HasSubstr("update")));
}

TEST(Operation, AReloadTakesAGoodConfigAndKeepsTheOldForABadOne) {
  const HookServer hook;
  TestDaemon daemon;
  const auto reload = [&daemon](const std::string& config, const std::string& logged) {
    WriteFile(daemon.folder().File("daemon.toml"), config);
    kill(daemon.process().id(), SIGHUP);
    return Eventually([&] { return daemon.log().find(logged) != std::string::npos; });
  };
  const auto notifies = [&] { return daemon.Client({"notify", "test", "slack"}).status == 0; };
  ASSERT_TRUE(reload("[[notify]]\nkind = 'slack'\nurl = '" + hook.url() + "'", "reloading"));
  ASSERT_TRUE(Eventually(notifies));
  ASSERT_TRUE(reload("[[notfy]]", "keeping the old config"));
  EXPECT_TRUE(notifies());
  ASSERT_TRUE(reload("[listen]\nsocket = '/absent/socket'", "going back to the old config"));
  EXPECT_TRUE(Eventually(notifies));
  EXPECT_EQ(ToString(*daemon.process().Terminate(3min)), "exited with status 0");
}

TEST(Operation, OneDeadChannelDelaysNoOther) {
  // It takes connections into its backlog, and never answers.
  const Descriptor silent(socket(AF_INET, SOCK_STREAM, 0));
  sockaddr_in address{AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof(address);
  ASSERT_EQ(bind(silent.get(), reinterpret_cast<sockaddr*>(&address), size), 0);
  ASSERT_EQ(listen(silent.get(), 8), 0);
  getsockname(silent.get(), reinterpret_cast<sockaddr*>(&address), &size);
  const HookServer hook;
  const TestDaemon daemon(
      fmt::format("[[notify]]\nkind = 'teams'\ngroup_wait = '0s'\nurl = 'http://127.0.0.1:{}'\n"
                  "[[notify]]\nkind = 'webhook'\ngroup_wait = '0s'\nurl = '{}'",
                  ntohs(address.sin_port), hook.url()));
  ASSERT_EQ(daemon.Client({"submit", TestFile("fixtures/every_field.jsonl")}).status, 0);
  ASSERT_TRUE(Eventually([&] { return hook.requests() == 1; }));
  EXPECT_EQ(
      daemon.Client({"status", "--json"}).json()["channels"].Items().at(1)["waiting"].AsInteger(),
      1);
}

TEST(Operation, BothServicesTellSystemdThatTheyAreReadyAliveAndStopping) {
  for (const char* program : {"benchwatchd", "benchwatch-agent"}) {
    const TemporaryFolder folder;
    const Descriptor systemd(socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK, 0));
    sockaddr_un address{.sun_family = AF_UNIX};
    folder.File("notify").copy(address.sun_path, sizeof(address.sun_path) - 1);
    ASSERT_EQ(bind(systemd.get(), reinterpret_cast<sockaddr*>(&address), sizeof(address)), 0);
    ChildProcess service({"/usr/bin/env", "NOTIFY_SOCKET=" + folder.File("notify"),
                          "BENCHWATCH_SERVER=unix:" + folder.File("absent"), Program(program),
                          "--state-dir", folder.path()},
                         {ChildProcess::Output::kToFile, folder.File("log")});
    std::string heard;
    const auto hears = [&](const char* word) {
      return Eventually([&] {
        std::array<char, 64> message{};
        if (read(systemd.get(), message.data(), message.size() - 1) > 0) heard += message.data();
        return heard.find(word) != std::string::npos;
      });
    };
    EXPECT_TRUE(hears("READY=1") && hears("WATCHDOG=1"));
    EXPECT_EQ(ToString(*service.Terminate(3min)), "exited with status 0");
    EXPECT_TRUE(hears("STOPPING=1"));
  }
}

// A process that is traced stays, even when killed, until its tracer has waited for it.
TEST(Operation, AWorkerThatCannotBeKilledIsReportedAndNoMorePileUp) {
  const TestDaemon daemon;
  ScriptedAgent agent(daemon);
  ASSERT_TRUE(agent.Hold());
  const auto worker =
      static_cast<pid_t>(std::stoi(ReadTextFile(agent.folder().File("worker.pid"))));
  if (ptrace(PTRACE_SEIZE, worker, 0, 0) != 0) GTEST_SKIP() << "ptrace is not allowed here";
  std::ignore = agent.Ask({"hold", "test", "--for", "1s"});
  agent.Set("100");
  ASSERT_TRUE(Shows(daemon, "incidents", fmt::format("process id {} cannot be killed", worker)));
  EXPECT_EQ(std::stoi(ReadTextFile(agent.folder().File("worker.pid"))), worker);

  while (waitpid(worker, nullptr, __WALL) == worker) {
  }
  EXPECT_TRUE(agent.Measure("100", 1));
}

TEST(Operation, ACommandJobCannotReadTheAgentsStateOrToken) {
  if (geteuid() != 0 || !FindAccount("nobody")) GTEST_SKIP() << "only root can change user";
  const TestDaemon daemon;
  const TemporaryFolder folder;
  WriteFile(folder.File("agent.toml"), fmt::format(R"([sharing]
      check_idle = false
      [[job]]
      kind = "command"
      shell = "(id -un; grep CapEff /proc/self/status; echo [$BENCHWATCH_TOKEN]; cat {}/agent.db) >&2; false"
      env = ["API_KEY=swordfish"])",
                                                   folder.path()));
  const ChildProcess agent({"/usr/bin/env", "BENCHWATCH_TOKEN=bw_1", Program("benchwatch-agent"),
                            "--state-dir", folder.path(), "--config", folder.File("agent.toml"),
                            "--server", daemon.server(), "--job-user", "nobody"},
                           {ChildProcess::Output::kToFile, folder.File("log")});
  ASSERT_TRUE(Shows(daemon, "export", "failed"));
  EXPECT_THAT(daemon.Exported().at(0)["detail"].AsText(),
              AllOf(HasSubstr("nobody"), HasSubstr("0000000000000000"), HasSubstr("[]"),
                    HasSubstr("Permission denied")));
  EXPECT_THAT(daemon.Client({"export"}).output, Not(HasSubstr("swordfish")));
}

TEST(Operation, AnInstallationHasSoundUnitsManPagesAndCompletion) {
  if (access("/usr/bin/systemd-analyze", X_OK) != 0) GTEST_SKIP() << "no systemd-analyze";
  const TemporaryFolder prefix;
  ASSERT_EQ(Execute({CMAKE_PROGRAM, "--install", Program(".."), "--prefix", prefix.path()}).status,
            0);
  const std::string units = prefix.File("lib/systemd/system/");
  const Finished verify =
      Execute({"/usr/bin/systemd-analyze", "verify", "--man=no", units + "benchwatchd.service",
               units + "benchwatch-agent.service"});
  EXPECT_EQ(verify.status, 0);
  EXPECT_THAT(verify.output, Not(HasSubstr("benchwatch")));
  EXPECT_EQ(Execute({"/usr/bin/systemd-analyze", "security", "--offline=yes", "--threshold=19",
                     units + "benchwatchd.service"})
                .status,
            0);

  for (const auto& [program, file] :
       {std::pair{"benchwatchd", "daemon"}, {"benchwatch-agent", "agent"}}) {
    EXPECT_EQ(Execute({prefix.File("bin/") + program, "--check-config", "--config",
                       prefix.File(fmt::format("share/benchwatch/{}.toml", file))})
                  .status,
              0);
  }
  EXPECT_THAT(ReadTextFile(prefix.File("share/man/man1/benchwatch.1")),
              HasSubstr("benchwatch token revoke"));
  const auto complete = [&prefix](const std::string& words) {
    return Execute(
               {"/bin/bash", "-c",
                R"(source "$0/share/bash-completion/completions/benchwatch"; COMP_WORDS=(benchwatch $1)
                       COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _benchwatch "$0/bin/benchwatch"; echo "${COMPREPLY[*]}")",
                prefix.path(), words})
        .output;
  };
  EXPECT_EQ(complete("--server tok token re"), "revoke\n");
  EXPECT_EQ(complete("mute --un"), "--undo\n");
  EXPECT_EQ(Execute({prefix.File("bin/benchwatch"), "run", "gemm", "64", "--device", "cpu"}).status,
            0);
}

}  // namespace
}  // namespace benchwatch::operation_test
