// The collective job with the real programs, on simulated GPUs and the stand-in for NCCL.

#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>
#include <future>

#include "core/base/collect.h"
#include "core/base/text.h"
#include "core/os/environment.h"
#include "core/os/network.h"
#include "tests/support/helpers.h"
#include "tests/support/programs.h"

namespace benchwatch::collective_test {
namespace {

using testing::ContainsRegex;
using Words = std::vector<std::string>;

class CollectiveTest : public testing::Test {
 protected:
  CollectiveTest() {
    for (const char* folder : {"bin", "lib/benchwatch"})
      std::filesystem::create_directories(root_.File(folder));
    for (const char* program : {"benchwatch", "benchwatch-worker"})
      std::filesystem::copy(Program(program), root_.File("bin"));
    std::filesystem::copy(StandIn("simulated.so"), root_.File("lib/benchwatch"));
  }

  // `before` is variables, and may end with a launcher.
  [[nodiscard]] Finished Client(const Words& before, const Words& arguments) const {
    Words line{"/usr/bin/env", "CUDA_VISIBLE_DEVICES=", "ROCR_VISIBLE_DEVICES=",
               "BENCHWATCH_NCCL_LIBRARY=" + StandIn("libnccl_stand_in.so")};
    line.insert(line.end(), before.begin(), before.end());
    line.push_back(root_.File("bin/benchwatch"));
    line.insert(line.end(), arguments.begin(), arguments.end());
    return Execute(line);
  }

  // Starts one of three ranks for each list of variables, as torchrun would.
  std::vector<Finished> RunRanks(const std::vector<Words>& variables, const char* timeout = "2m") {
    std::vector<std::future<Finished>> ranks;
    for (const Words& own : variables) {
      Words all{"WORLD_SIZE=3", fmt::format("RANK={}", ranks.size())};
      all.insert(all.end(), own.begin(), own.end());
      ranks.push_back(std::async(std::launch::async, [this, all, timeout] {
        return Client(all, {"run", "collective", "all-reduce", "--size", "4K", "--iterations", "2",
                            "--json", "--timeout", timeout, "--rendezvous", place_.ToString()});
      }));
    }
    return Collect(ranks, [](std::future<Finished>& rank) { return rank.get(); });
  }

  std::vector<Finished> RunWithFault(const std::string& fault, const char* timeout = "2m") {
    return RunRanks(std::vector<Words>(3, {"STAND_IN_NCCL_FAULT=" + fault}), timeout);
  }

  static void ExpectEnding(const Finished& first, const char* outcome, const std::string& detail) {
    EXPECT_EQ(first.status, outcome == std::string("wrong") ? 1 : 3) << first.output;
    EXPECT_EQ(first.json()["outcome"].AsText(), outcome);
    EXPECT_THAT(first.json()["detail"].AsText(), HasSubstr(detail));
  }

  static void ExpectQuiet(const Finished& other) {
    EXPECT_EQ(other.status, 0);
    EXPECT_EQ(other.output, "");
  }

  static std::string Named(int rank) { return fmt::format("rank {} on {}", rank, HostName()); }

  void TearDown() override {
    EXPECT_THAT(ErrorOf([this] { Connect(place_, 5s); }), HasSubstr("nothing is listening"));
    for (const std::string& process : ListFolder("/proc")) {
      std::error_code gone;
      EXPECT_THAT(std::filesystem::read_symlink("/proc/" + process + "/exe", gone).string(),
                  Not(StartsWith(root_.path())));
    }
  }

  TemporaryFolder root_;
  Endpoint place_{"127.0.0.1", FindFreePort(0)};
};

TEST_F(CollectiveTest, OneMachineShowsBandwidthsAndDoctorSaysWhatIsMissing) {
  const Finished run =
      Client({}, {"run", "collective", "all", "--size", "4K", "--iterations", "2"});
  EXPECT_EQ(run.status, 0);
  EXPECT_THAT(run.output, ContainsRegex("collective all-to-all 4K ranks=4 +ok .*algbw .*, busbw "));

  const char* in_suite = "collective all-reduce 16M ranks=4 on GPU-a>GPU-b>GPU-c>GPU-d";
  const Words without{"BENCHWATCH_NCCL_LIBRARY="};
  EXPECT_THAT(Client({"WORLD_SIZE=2", "RANK=1"}, {"run", "--dry-run"}).output, HasSubstr(in_suite));
  EXPECT_THAT(Client({}, {"run", "--dry-run", "--device", "0"}).output, Not(HasSubstr("collect")));
  EXPECT_THAT(Client(without, {"run", "--dry-run"}).output, Not(HasSubstr("collect")));
  const Words doctor{"doctor", "--server", "unix:" + root_.File("none"), "--agent-socket",
                     root_.File("none")};
  EXPECT_THAT(Client(without, doctor).output, ContainsRegex("ok +libraries +NCCL .* cannot be"));
  EXPECT_EQ(Client(without, {"run", "collective", "all-reduce"}).status, 2);
}

TEST_F(CollectiveTest, QualifyFailsAMachineWhoseAnswerIsWrongAndNamesTheCard) {
  const Finished run = Client({"STAND_IN_NCCL_FAULT=output 1"},
                              {"run", "collective", "broadcast", "--size", "4K", "--json"});
  WriteFile(root_.File("results.jsonl"), run.output);
  const Finished verdict = Client({}, {"qualify", "--from", root_.File("results.jsonl"), "--json"});
  EXPECT_EQ(verdict.status, 1);
  EXPECT_THAT(verdict.output, HasSubstr(Named(1) + " (GPU-b) has 1 bad"));
}

TEST_F(CollectiveTest, UnderMpirunOnlyTheFirstRankPrints) {
  if (access("/usr/bin/mpirun.openmpi", X_OK) != 0) GTEST_SKIP() << "Open MPI is not installed";
  const Finished run =
      Client({"/usr/bin/mpirun.openmpi", "--allow-run-as-root", "--oversubscribe", "--bind-to",
              "none", "--host", "localhost:2", "-n", "2"},
             {"run", "collective", "all-to-all", "--size", "4K", "--gpus", "all", "--json"});
  EXPECT_THAT(run.output, HasSubstr("rank 0 uses GPU-a too"));

  const Finished right =
      Client({"/usr/bin/mpirun.openmpi", "--allow-run-as-root", "--oversubscribe", "--bind-to",
              "none", "--host", "localhost:4", "-n", "4"},
             {"run", "collective", "all-to-all", "--size", "4K", "--iterations", "3", "--json"});
  ASSERT_EQ(right.status, 0) << right.output;
  const Json result = right.json();
  EXPECT_EQ(result["params"]["ranks"].AsText(), "4");
  EXPECT_EQ(result["params"]["nodes"].AsText(), "1");
  EXPECT_THAT(result["samples"].Items(), SizeIs(3));
}

TEST_F(CollectiveTest, AWrongAnswerNamesTheRankTheMachineAndTheCard) {
  const std::vector<Finished> ranks = RunWithFault("output 2");
  ExpectEnding(ranks[0], "wrong", Named(2) + " (GPU-c) has 1 bad of 1024");
  ExpectQuiet(ranks[1]);
  ExpectQuiet(ranks[2]);
}

TEST_F(CollectiveTest, ARankThatFailsOrDiesIsNamedAtOnce) {
  std::vector<Finished> ranks = RunWithFault("error 1");
  ExpectEnding(ranks[0], "failed", Named(1) + ": GPU-b: NCCL failed to queue an operation");
  ExpectQuiet(ranks[1]);

  ranks = RunWithFault("crash 2");
  ExpectEnding(ranks[0], "failed", Named(2) + " left in the middle of the test");
  ExpectQuiet(ranks[1]);
  EXPECT_THAT(ranks[2].output, HasSubstr("killed by signal 9"));
}

TEST_F(CollectiveTest, ARankThatDiffersIsNamedAtOnce) {
  ExpectEnding(RunRanks({{}, {"NCCL_ALGO=Tree"}, {}})[0], "failed",
               Named(1) + " has NCCL_ALGO \"Tree\", and rank 0 has \"\"");
  ExpectEnding(RunRanks({{}, {}, {"STAND_IN_NCCL_VERSION=22105"}})[0], "failed",
               Named(2) + ": it has NCCL 2.21.5, and rank 0 has NCCL 2.28.3");
  ExpectEnding(RunRanks({{}, {}, {"BENCHWATCH_NCCL_LIBRARY="}})[0], "failed",
               Named(2) + ": GPU-c: NCCL cannot be loaded");
}

TEST_F(CollectiveTest, ARankThatNeverComesIsNamedWithinTheTimeout) {
  ExpectEnding(RunRanks({{}, {}}, "2s")[0], "timeout", "rank 2 did not come to port");
}

TEST_F(CollectiveTest, ARankThatHangsIsNamedWithinTheTimeout) {
  ExpectEnding(RunWithFault("freeze 2", "4s")[0], "timeout", Named(2) + " stopped answering");
}

}  // namespace
}  // namespace benchwatch::collective_test
