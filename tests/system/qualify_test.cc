// `benchwatch qualify`, with the real programs.

#include <unistd.h>

#include <csignal>
#include <filesystem>

#include "core/json/measurement_json.h"
#include "tests/support/card_results.h"
#include "tests/support/programs.h"

namespace benchwatch::qualify_test {
namespace {

// The machine has the simulated GPUs that `gpus_` lists. GPU 3 is the small one.
class QualifyTest : public testing::Test {
 protected:
  QualifyTest() {
    for (const char* folder : {"bin", "lib/benchwatch", "nvml"})
      std::filesystem::create_directories(root_.File(folder));
    for (const char* program : {"benchwatch", "benchwatch-worker"}) {
      std::filesystem::copy(Program(program), root_.File("bin"));
    }
    std::filesystem::copy(StandIn("simulated.so"), root_.File("lib/benchwatch"));
    std::filesystem::copy(StandIn("libscripted_nvml.so"), root_.File("nvml/libnvidia-ml.so.1"));
  }

  std::vector<std::string> Line(const std::vector<std::string>& words) {
    std::vector<std::string> line{"/usr/bin/env",
                                  "CUDA_VISIBLE_DEVICES=" + gpus_,
                                  "LD_LIBRARY_PATH=" + root_.File("nvml"),
                                  "SCRIPTED_NVML=" + root_.File("nvml"),
                                  "STALLED_JOBS=" + root_.path(),
                                  "SLOW_DEVICE=" + slow_device_,
                                  "BENCHWATCH_AGENT_SOCKET=" + root_.File("agent.sock"),
                                  root_.File("bin/benchwatch"),
                                  "--server",
                                  daemon_.server(),
                                  "qualify"};
    line.insert(line.end(), words.begin(), words.end());
    return line;
  }

  Finished Qualify(const std::vector<std::string>& words) { return Execute(Line(words)); }

  std::string File(const std::string& name, const std::vector<Measurement>& results) {
    std::string text;
    for (const Measurement& result : results) text += ToJson(result).Dump() + "\n";
    WriteFile(root_.File(name), text);
    return root_.File(name);
  }

  // It has no GPU, and a job that it will not run again during the test.
  void StartAgent() {
    WriteFile(
        root_.File("agent.toml"),
        "host = 'rig'\n[sharing]\ncheck_idle = false\n[[job]]\nkind = 'gemm'\ngeometry = 16\n");
    agent_.emplace(
        std::vector<std::string>{"/usr/bin/env", "CUDA_VISIBLE_DEVICES=", "ROCR_VISIBLE_DEVICES=",
                                 Program("benchwatch-agent"), "--state-dir", root_.File("state"),
                                 "--config", root_.File("agent.toml"), "--server", daemon_.server(),
                                 "--socket", root_.File("agent.sock")},
        ChildProcess::Options{ChildProcess::Output::kToFile, root_.File("agent.log")});
    ASSERT_TRUE(Eventually([&] { return !daemon_.Exported().empty(); }));
  }

  // The checks then take no time, on three GPUs that are each other's peers.
  void UseInstantWorker() {
    gpus_ = "0,1,2";
    std::filesystem::rename(root_.File("bin/benchwatch-worker"), root_.File("bin/real-worker"));
    std::filesystem::copy(StandIn("instant_worker"), root_.File("bin/benchwatch-worker"));
  }

  bool HasBegun(const std::string& job) {
    return Eventually([&] { return std::filesystem::exists(root_.File(job + ".begun")); });
  }

  static std::string FirstReason(const Finished& finished) {
    return finished.json()["devices"].Items().at(0)["reasons"].Items().at(0).AsText();
  }

  TemporaryFolder root_;
  std::string gpus_ = "3";
  std::string slow_device_;
  TestDaemon daemon_;
  std::optional<ChildProcess> agent_;
};

TEST_F(QualifyTest, FilesAreJudgedAgainstTheDaemonsPeersOrThoseOfOtherFiles) {
  const std::string own = File("own.jsonl", {GemmOn("new", "GPU-a", 1790)});
  EXPECT_EQ(Qualify({"--from", own}).status, 3);

  ASSERT_EQ(daemon_.Client({"submit", File("fleet.jsonl", GemmsOn("old", {1377, 1378}))}).status,
            0);
  const Finished slow = Qualify({"--from", own, "--json", "--html", root_.File("page.html")});
  EXPECT_EQ(slow.status, 1);
  EXPECT_EQ(slow.json()["verdict"].AsText(), "fail");
  EXPECT_THAT(FirstReason(slow), HasSubstr("30% slower than on 2 peers"));
  EXPECT_THAT(ReadTextFile(root_.File("page.html")), HasSubstr("30% slower"));

  const std::string peers = File("peers.jsonl", GemmsOn("other", {1790, 1791}));
  EXPECT_EQ(Qualify({"--from", own, "--peers", peers}).status, 0);
  WriteFile(root_.File("rules.toml"), "[[rule]]\nmodel = 'H100'\nat_most = '1.5 ms'\n");
  EXPECT_EQ(Qualify({"--from", own, "--peers", peers, "--config", root_.File("rules.toml")}).status,
            1);
  EXPECT_THAT(Qualify({"--from", File("one.jsonl", GemmsOn("old", {1377}))}).output,
              HasSubstr("found 1 of the 2 expected"));

  daemon_.Kill();
  const Finished alone = Qualify({"--from", own, "--peers", peers});
  EXPECT_EQ(alone.status, 0);
  EXPECT_THAT(alone.output, HasSubstr("The daemon was not used"));
  const Finished needy = Qualify({"--from", File("lone.jsonl", {MemoryOn("new", "GPU-a")})});
  EXPECT_EQ(needy.status, 3);
  EXPECT_THAT(needy.output, HasSubstr("the daemon did not give its peers and rules"));
}

TEST_F(QualifyTest, PeersAndRulesThatApplyToNothingAreNotPassedOverInSilence) {
  const std::string own = File("own.jsonl", {MemoryOn("new", "GPU-a")});
  WriteFile(root_.File("rules.toml"), "[[rule]]\nmodel = 'H1000'\nat_least = '9 TB/s'\n");
  EXPECT_THAT(
      Qualify({"--from", own, "--peers", own, "--config", root_.File("rules.toml")}).output,
      AllOf(HasSubstr("No limit in --config applies"), HasSubstr("--peers holds no other device")));
}

TEST_F(QualifyTest, BadInputIsRefusedBeforeAnyWork) {
  const std::string good = File("good.jsonl", {MemoryOn("new", "GPU-a")});
  for (const auto& [words, cause] : std::vector<std::pair<std::vector<std::string>, std::string>>{
           {{"--level", "deep"}, "quick"},
           {{"--gpus", "many"}, "--gpus"},
           {{"--burn-in", "30"}, "--burn-in"},
           {{"--peers", root_.File("none")}, "--peers"},
           {{"--from", good, "--from", File("empty.jsonl", {})}, "there is no verdict"},
           {{"--from", good, "--burn-in", "1m"}, "measures nothing"},
           {{"--html", root_.File("no/page.html")}, "page.html"},
           {{"--device", "7"}, "no such GPU"},
           {{"--last"}, "--host"},
           {{"--host", "nobody"}, "no host with an agent matches"}}) {
    const Finished refused = Qualify(words);
    EXPECT_EQ(refused.status, 2) << refused.output;
    EXPECT_THAT(refused.output, HasSubstr(cause));
  }
}

TEST_F(QualifyTest, ACardThatAUserIsOnIsLeftAloneAndItsVerdictIsStoredAndSaved) {
  StartAgent();
  WriteFile(root_.File("nvml/0000:03:00.0.processes"), std::to_string(getpid()));
  const Finished live = Qualify({"--json", "--gpus", "2", "--save", root_.File("saved.jsonl")});
  EXPECT_EQ(live.status, 1);
  EXPECT_THAT(FirstReason(live), HasSubstr("is using the GPU"));
  const std::string devices = live.json()["devices"].Dump();
  EXPECT_EQ(Qualify({"--json", "--from", root_.File("saved.jsonl")}).json()["devices"].Dump(),
            devices);
  EXPECT_EQ(Qualify({"--json", "--host", "rig", "--last"}).json()["devices"].Dump(), devices);
}

TEST_F(QualifyTest, AHostWithoutAGpuIsCheckedWhileItsAgentIsHeldAndABurnInCanBeStopped) {
  StartAgent();
  gpus_ = "";
  std::filesystem::remove(root_.File("lib/benchwatch/simulated.so"));
  ChildProcess run(Line({"--burn-in", "1h"}),
                   {ChildProcess::Output::kToFile, root_.File("output")});
  const auto has_said = [&](const std::string& text) {
    return Eventually(
        [&] { return ReadTextFile(root_.File("output")).find(text) != std::string::npos; });
  };
  ASSERT_TRUE(has_said("Running the quick checks"));
  ASSERT_EQ(daemon_.Client({"trigger", "rig"}).status, 0);
  EXPECT_TRUE(Eventually([&] {
    return daemon_.Client({"status", "--json"}).output.find("held for benchwatch-qualify") !=
           std::string::npos;
  }));
  ASSERT_TRUE(has_said("Burning in"));
  kill(run.id(), SIGINT);
  ASSERT_TRUE(has_said("The burn-in was stopped"));
  EXPECT_THAT(ReadTextFile(root_.File("output")), HasSubstr("rig: pass"));
}

TEST_F(QualifyTest, SeveralCardsAreLoadedTogetherAndTheSlowOneFails) {
  UseInstantWorker();
  EXPECT_EQ(Qualify({"--gpus", "3"}).status, 0);
  slow_device_ = "GPU-b";
  EXPECT_THAT(Qualify({"--verbose"}).output,
              AllOf(HasSubstr("00:00.0: pass"), HasSubstr("01:00.0: fail"),
                    HasSubstr("02:00.0: pass"), HasSubstr("gpus=3"), HasSubstr("GPU-a>GPU-c")));
}

TEST_F(QualifyTest, CardsRunSideBySideAndOneIsLeftWhenAUserArrivesOnIt) {
  UseInstantWorker();
  for (const char* job : {"GPU-a.memory", "GPU-c.memory"}) WriteFile(root_.File(job), "");
  ChildProcess run(Line({"--verbose"}), {ChildProcess::Output::kToFile, root_.File("output")});
  ASSERT_TRUE(HasBegun("GPU-a.memory") && HasBegun("GPU-c.memory"));
  WriteFile(root_.File("nvml/0000:02:00.0.processes"), std::to_string(getpid()));
  std::filesystem::remove(root_.File("GPU-a.memory"));
  EXPECT_EQ(run.Wait(2min).value().exit_code, 3);
  EXPECT_THAT(
      ReadTextFile(root_.File("output")),
      AllOf(HasSubstr("00:00.0: pass"), HasSubstr("01:00.0: pass"), HasSubstr("02:00.0: unknown"),
            HasSubstr("another process has begun to use GPU-c"), HasSubstr("gpus=2")));
}

TEST_F(QualifyTest, ARunThatIsStoppedBeforeItsChecksAreDoneNeverPasses) {
  UseInstantWorker();
  WriteFile(root_.File("cpu.sustained"), "");
  ChildProcess run(Line({}), {ChildProcess::Output::kToFile, root_.File("output")});
  ASSERT_TRUE(HasBegun("cpu.sustained"));
  kill(run.id(), SIGINT);
  EXPECT_EQ(run.Wait(2min).value().exit_code, 3);
  EXPECT_THAT(ReadTextFile(root_.File("output")), HasSubstr("it was stopped"));
}

TEST_F(QualifyTest, AnAgentChecksItsHostOnRequest) {
  StartAgent();
  const Finished remote = Qualify({"--host", "r*", "--json"});
  EXPECT_EQ(remote.status, 0) << remote.output;
  EXPECT_THAT(remote.json()["devices"].Dump(),
              AllOf(HasSubstr("memory quick"), HasSubstr("sustained")));
}

}  // namespace
}  // namespace benchwatch::qualify_test
