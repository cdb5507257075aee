// The shipped scripts, with a real Slurm.

#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>
#include <future>
#include <iterator>
#include <list>
#include <optional>
#include <string>
#include <vector>

#include "core/base/random.h"
#include "tests/support/scripted_agent.h"

namespace benchwatch::slurm_test {
namespace {

namespace fs = std::filesystem;

// A cluster of ten nodes, of which only n1 has a slurmd, and an agent on that node.
class RealSlurm : public testing::Test {
 protected:
  static constexpr int kRefused = 77;

  void SetUp() override {
    for (const char* program : {"/usr/sbin/slurmctld", "/usr/sbin/slurmd", "/usr/sbin/munged",
                                "/usr/bin/sbatch", "/bin/ss"}) {
      if (access(program, X_OK) != 0) GTEST_SKIP() << program << " is not installed";
    }
    if (geteuid() != 0) GTEST_SKIP() << "only root can run Slurm";
    const Finished probe = Execute({"/usr/bin/unshare", "--net", "--mount", "true"});
    if (probe.status != 0) GTEST_SKIP() << "namespaces are refused: " << probe.output;

    WriteConfiguration();
    cluster_.emplace(
        std::vector<std::string>{"/usr/bin/env", "-i", "PATH=/usr/sbin:/usr/bin:/sbin:/bin",
                                 Configuration(), "setpriv", "--pdeathsig=TERM", "unshare", "--net",
                                 "--mount", TestFile("support/slurm_cluster.sh"), folder_.path()},
        ChildProcess::Options{ChildProcess::Output::kToFile, folder_.File("log")});
    std::optional<Ending> ending;
    ASSERT_TRUE(Eventually([&] {
      ending = cluster_->Wait(0s);
      return ending || (fs::exists(folder_.File("slurmd.pid")) && Node() == "idle none");
    }));
    if (ending && ending->exit_code == kRefused) GTEST_SKIP() << "Slurm cannot run here: " << Log();
    ASSERT_FALSE(ending);
    daemon_.emplace();
  }

  void TearDown() override {
    agents_.clear();
    if (cluster_) cluster_->Terminate(1min);
    if (HasFailure() && cluster_) fmt::print("Slurm's log:\n{}", Log());
  }

  void WriteConfiguration() const {
    fs::permissions(folder_.path(), fs::perms::others_exec, fs::perm_options::add);
    WriteFile(folder_.File("key"), RandomId() + RandomId());
    fs::permissions(folder_.File("key"), fs::perms::owner_read);
    WriteFile(folder_.File("cgroup.conf"), "CgroupPlugin=cgroup/v1\n");
    WriteFile(folder_.File("slurm.conf"), fmt::format(R"(
        ClusterName=lab
        SlurmctldHost=localhost
        SlurmctldPort=6817
        SlurmUser=root
        AuthInfo=socket={0}/munge
        StateSaveLocation={0}/controller
        SlurmdSpoolDir={0}/node
        SlurmctldPidFile={0}/slurmctld.pid
        SlurmdPidFile={0}/slurmd.pid
        MailProg=/bin/true
        MessageTimeout=30
        ProctrackType=proctrack/cgroup
        SelectType=select/cons_tres
        SelectTypeParameters=CR_CPU
        SchedulerParameters=batch_sched_delay=0,sched_interval=1,sched_min_interval=0
        SlurmdParameters=config_overrides
        SlurmdTimeout=0
        Prolog={0}/prolog
        Epilog={0}/epilog
        PrologFlags=Alloc
        HealthCheckProgram={0}/drain
        HealthCheckInterval=1
        NodeName=n1 NodeAddr=127.0.0.1 CPUs=2
        NodeName=n[2-10] NodeAddr=127.0.0.[2-10] Port=6819 CPUs=2
        PartitionName=all Nodes=n[1-10] Default=YES
        PartitionName=some Nodes=n[1-3]
        )",
                                                      folder_.path()));
    for (const char* hook : {"prolog", "epilog", "drain"}) WriteScript(folder_.File(hook), "");
  }

  // Starts the agent of the next node. It sees Slurm's control groups.
  ScriptedAgent& StartAgent(const std::string& job = ScriptedAgent::kOften,
                            const std::string& budget = "100%") {
    return agents_.emplace_back(ScriptedAgent::Options{
        .host = fmt::format("n{}", agents_.size() + 1),
        .job = job,
        .flags = {"--server", daemon_->server()},
        .sharing = fmt::format("budget = '{}'\nmax_host_load = '100%'", budget),
        .wrapper = {"/usr/bin/nsenter", "--mount", Target()}});
  }

  // Has Slurm call a shipped script for the agent of n1.
  void Install(const std::string& hook) const {
    std::vector<std::string> line{"exec",
                                  "env",
                                  Configuration(),
                                  "BENCHWATCH_BIN=" + Program(""),
                                  SocketOf(agents_.front()),
                                  Shipped(hook)};
    WriteScript(folder_.File("new"), ShellLine(line));
    fs::rename(folder_.File("new"), folder_.File(hook));
  }

  static std::string Shipped(const std::string& name) {
    return TestFile("../packaging/slurm/" + name);
  }
  static std::string SocketOf(const ScriptedAgent& agent) {
    return "BENCHWATCH_AGENT_SOCKET=" + agent.folder().File("agent.sock");
  }
  [[nodiscard]] std::string Configuration() const {
    return "SLURM_CONF=" + folder_.File("slurm.conf");
  }
  [[nodiscard]] std::string Target() const { return fmt::format("--target={}", cluster_->id()); }
  [[nodiscard]] std::string Log() const { return ReadTextFile(folder_.File("log")); }

  // Runs a command in the cluster's network.
  [[nodiscard]] Finished Run(std::vector<std::string> command) const {
    command.insert(command.begin(), {"/usr/bin/nsenter", "--net", Target(), "env", "-i",
                                     "PATH=/usr/bin:/bin", Configuration()});
    return Execute(command);
  }

  // Runs a shipped script on node number `node`.
  [[nodiscard]] Finished RunScript(const std::string& name, std::vector<std::string> flags = {},
                                   int node = 1) const {
    // The first two are filters that root may have in its profile.
    flags.insert(flags.begin(), {"SINFO_PARTITION=other", "SQUEUE_STATES=FAILED",
                                 fmt::format("SLURMD_NODENAME=n{}", node),
                                 SocketOf(*std::next(agents_.begin(), node - 1)),
                                 "BENCHWATCH_BIN=" + Program(""), Shipped(name)});
    return Run(flags);
  }

  // The state and the reason of n1, without the sign for a node that has yet to answer.
  [[nodiscard]] std::string Node() const {
    std::string line(Trim(Run({"sinfo", "-h", "-p", "all", "-n", "n1", "-o", "%t %E"}).output));
    std::erase(line, '*');
    return line;
  }
  [[nodiscard]] std::string NodeAfterCheck() const {
    const Finished check = RunScript("drain");
    EXPECT_EQ(check.status, 0) << check.output;
    return Node();
  }
  void UpdateNode(std::vector<std::string> changes) const {
    changes.insert(changes.begin(), {"scontrol", "update", "NodeName=n1"});
    ASSERT_EQ(Run(changes).status, 0);
  }

  // Returns the id of a job of an ordinary user.
  [[nodiscard]] std::string Submit(const std::string& shell,
                                   const std::string& name = "training") const {
    const Finished job =
        Run({"sbatch", "--parsable", "--uid=nobody", "--gid=nogroup", "--nodelist=n1", "--chdir=/",
             "--output=/dev/null", "--job-name=" + name, "--wrap=" + shell});
    EXPECT_EQ(job.status, 0) << job.output;
    return std::string(Trim(job.output));
  }
  [[nodiscard]] std::string Job(const std::string& id, const std::string& format) const {
    return std::string(Trim(Run({"squeue", "-h", "-t", "all", "-j", id, "-o", format}).output));
  }
  [[nodiscard]] bool Reaches(const std::string& id, const std::string& state) const {
    return Eventually([&] { return Job(id, "%T") == state; });
  }

  [[nodiscard]] bool StatusShows(const std::string& text) const {
    return Eventually(
        [&] { return daemon_->Client({"status"}).output.find(text) != std::string::npos; });
  }

  // Opens an incident for which the node is at fault. Results an hour apart do not share one.
  void GiveWrongAnswer(const std::string& benchmark, int node = 1) {
    WriteFile(folder_.File("result"),
              fmt::format(R"({{"benchmark": "{}", "host": "n{}", "device": "GPU-{}",
                               "outcome": "wrong", "time": "2025-01-01T{:02}:00:00Z"}})",
                          benchmark, node, benchmark, ++wrong_answers_));
    ASSERT_EQ(daemon_->Client({"submit", folder_.File("result")}).status, 0);
    ASSERT_TRUE(HealthShows(benchmark + " ", node));
  }
  void Accept(const std::string& incident) const {
    ASSERT_EQ(daemon_->Client({"accept", incident, "--who", "admin"}).status, 0);
    ASSERT_TRUE(Eventually([&] {
      return agents_.front().Ask({"health"}).output.find("#" + incident) == std::string::npos;
    }));
  }
  [[nodiscard]] bool HealthShows(const std::string& text, int node = 1) const {
    const ScriptedAgent& agent = *std::next(agents_.begin(), node - 1);
    return Eventually([&] {
      return agent.Ask({"health", "--machine-only", "--json"}).output.find(text) !=
             std::string::npos;
    });
  }
  [[nodiscard]] bool IsMuted(bool muted) const {
    return Eventually([&] {
      const Json health = agents_.front().Ask({"health", "--json"}).json();
      return health["problems"].Items().back()["muted"].AsBoolean() == muted;
    });
  }

  TemporaryFolder folder_;
  std::optional<ChildProcess> cluster_;
  std::optional<TestDaemon> daemon_;
  std::list<ScriptedAgent> agents_;
  int wrong_answers_ = 0;
};

constexpr const char* kRarely = "interval = '1h'";

TEST_F(RealSlurm, TheAgentGivesWayToAJobAndResumesAfterItWithOrWithoutTheScripts) {
  ScriptedAgent& agent = StartAgent();
  ASSERT_TRUE(agent.Hold());
  const std::string unannounced = Submit("sleep 600");
  ASSERT_TRUE(agent.Logs("disturbed: Slurm has started a job here"));
  ASSERT_EQ(Run({"scancel", unannounced}).status, 0);
  ASSERT_TRUE(agent.Measure("100", 1));

  Install("prolog");
  Install("epilog");
  ASSERT_TRUE(agent.Hold());
  const std::string announced = Submit("sleep 600");
  ASSERT_TRUE(agent.Logs("disturbed: held for Slurm job " + announced));
  ASSERT_TRUE(StatusShows("deferred: held for Slurm job " + announced));
  ASSERT_EQ(Run({"scancel", announced}).status, 0);
  EXPECT_TRUE(agent.Measure("100", 1));
}

TEST_F(RealSlurm, TheHealthCheckDrainsAFaultyNodeOnWhichTheAgentStillMeasures) {
  ScriptedAgent& agent = StartAgent("interval = '300ms'");
  Install("drain");
  GiveWrongAnswer("first");
  ASSERT_TRUE(Eventually([&] { return Node().starts_with("drain benchwatch: #1 n1"); })) << Node();
  EXPECT_TRUE(agent.Measure("100", 1));
  Accept("1");
  EXPECT_TRUE(Eventually([&] { return Node() == "idle none"; }));
}

TEST_F(RealSlurm, TheReasonStaysCurrentAndAPersonHasTheLastWord) {
  ScriptedAgent& agent = StartAgent(kRarely);
  GiveWrongAnswer("first");
  EXPECT_THAT(NodeAfterCheck(), AllOf(StartsWith("drain benchwatch: #1 "), HasSubstr("first")));
  GiveWrongAnswer("second");
  EXPECT_THAT(NodeAfterCheck(), HasSubstr("; also #2"));
  Accept("1");
  EXPECT_THAT(NodeAfterCheck(), AllOf(StartsWith("drain benchwatch: #2 "), HasSubstr("second")));

  UpdateNode({"State=RESUME"});
  ASSERT_TRUE(agent.process().Terminate(1min));
  agent.Start();
  ASSERT_TRUE(HealthShows("second "));
  EXPECT_EQ(NodeAfterCheck(), "idle none");

  ASSERT_EQ(daemon_->Client({"mute", "--host", "n1", "--for", "1h", "--who", "admin"}).status, 0);
  GiveWrongAnswer("third");
  ASSERT_TRUE(IsMuted(true));
  EXPECT_EQ(NodeAfterCheck(), "idle none");
  const Json mutes = daemon_->Client({"status", "--json"}).json()["mutes"];
  const std::string mute = std::to_string(mutes.Items().at(0)["id"].AsInteger());
  ASSERT_EQ(daemon_->Client({"mute", "--undo", mute, "--who", "admin"}).status, 0);
  ASSERT_TRUE(IsMuted(false));
  EXPECT_THAT(NodeAfterCheck(), AllOf(StartsWith("drain benchwatch: #3 "), Not(HasSubstr("#2"))));

  UpdateNode({"State=DRAIN", "Reason=new fans"});
  EXPECT_EQ(NodeAfterCheck(), "drain new fans");
  Accept("3");
  EXPECT_EQ(NodeAfterCheck(), "drain new fans");
}

TEST_F(RealSlurm, TheDrainScriptLooksInOptAndFailsWithoutScontrol) {
  const ScriptedAgent& agent = StartAgent(kRarely);
  GiveWrongAnswer("first");
  const auto check_after = [&](const std::string& move) {
    return Run({"SLURMD_NODENAME=n1", SocketOf(agent), "BENCHWATCH_BIN=" + Program(""), "unshare",
                "--mount", "sh", "-ec",
                "mount -t tmpfs tmpfs /opt; mkdir -p /opt/slurm/bin; " + move +
                    "; mount --bind /dev/null /usr/bin/scontrol; exec \"$0\"",
                Shipped("drain")});
  };
  if (Program("").starts_with("/opt/")) GTEST_SKIP() << "this test hides /opt, where we were built";
  const Finished missing = check_after("true");
  EXPECT_EQ(missing.status, 3);
  EXPECT_THAT(missing.output, HasSubstr("scontrol"));
  EXPECT_EQ(check_after("cp /usr/bin/scontrol /opt/slurm/bin").status, 0);
  EXPECT_THAT(Node(), StartsWith("drain benchwatch: #1 "));
}

TEST_F(RealSlurm, NodesThatFailTogetherStayWithinTheLimit) {
  constexpr int kFaulty = 5;
  for (int node = 1; node <= kFaulty; ++node) StartAgent(kRarely);
  for (int node = 1; node <= kFaulty; ++node) GiveWrongAnswer(fmt::format("b{}", node), node);
  const auto check = [this](int node) { return RunScript("drain", {"--limit", "20%"}, node); };
  const auto drained = [this] {
    return Split(Run({"sinfo", "-h", "-N", "-p", "all", "-t", "drain"}).output, "\n").size();
  };
  std::vector<std::future<Finished>> checks;
  for (int node = 1; node <= kFaulty; ++node) {
    checks.push_back(std::async(std::launch::async, check, node));
  }
  for (const auto& running : checks) running.wait();
  EXPECT_LE(drained(), 2U);

  std::vector<int> statuses;
  for (int node = 1; node <= kFaulty; ++node) {
    const Finished finished = check(node);
    statuses.push_back(finished.status);
    if (finished.status == 0) continue;
    EXPECT_THAT(finished.output, HasSubstr("may drain only 2 of the 10 nodes"));
  }
  EXPECT_THAT(statuses, testing::UnorderedElementsAre(0, 0, 1, 1, 1));
  EXPECT_EQ(drained(), 2U);
}

TEST_F(RealSlurm, ATurnComesAfterUsersJobsAndNoUserCanClaimOne) {
  // After its first run it can measure only in a turn, as on a node that is never idle.
  const ScriptedAgent& agent = StartAgent(ScriptedAgent::kOften, "0.000001%");
  Install("prolog");
  Install("epilog");
  ASSERT_TRUE(StatusShows("deferred: the budget"));
  const std::size_t results = agent.ledger().size();

  fs::permissions(agent.folder().path(), fs::perms::others_exec, fs::perm_options::add);
  fs::copy(Program("benchwatch"), folder_.path());
  WriteFile(folder_.File("refusal"), "");
  fs::permissions(folder_.File("refusal"), fs::perms::all);
  const std::string user =
      Submit(fmt::format("{0} {1}/benchwatch slurm measure 2>{1}/refusal; sleep 600",
                         SocketOf(agent), folder_.path()),
             "benchwatch-turn-n1");
  ASSERT_TRUE(Eventually([&] { return ReadTextFile(folder_.File("refusal")).ends_with('\n'); }));
  EXPECT_THAT(ReadTextFile(folder_.File("refusal")), HasSubstr("only root may"));

  EXPECT_EQ(RunScript("turn").output, "");
  const Finished submitted = RunScript("turn", {"--after", "0s"});
  ASSERT_THAT(submitted.output, StartsWith("Submitted batch job "));
  const std::string turn = Split(submitted.output, " \n").back();
  EXPECT_EQ(RunScript("turn", {"--after", "0s"}).output, "");
  const std::string later = Submit("true");
  EXPECT_LT(std::stoll(Job(turn, "%Q")), std::stoll(Job(later, "%Q")));
  ASSERT_TRUE(Reaches(later, "COMPLETED"));
  EXPECT_EQ(Job(turn, "%T"), "PENDING");
  EXPECT_EQ(agent.ledger().size(), results);

  ASSERT_EQ(Run({"scancel", user}).status, 0);
  ASSERT_TRUE(Reaches(turn, "COMPLETED")) << agent.log();
  EXPECT_GT(agent.ledger().size(), results);
  EXPECT_EQ(RunScript("turn", {"--after", "0s"}).output, "");
}

}  // namespace
}  // namespace benchwatch::slurm_test
