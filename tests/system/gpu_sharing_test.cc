// A `command` job beside other users, with the real programs on four simulated GPUs.

#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>

#include "core/base/text.h"
#include "tests/support/helpers.h"
#include "tests/support/programs.h"

namespace benchwatch::gpu_sharing_test {
namespace {

class GpuSharingTest : public testing::Test {
 protected:
  GpuSharingTest() {
    for (const char* folder : {"bin", "lib/benchwatch", "nvml"})
      std::filesystem::create_directories(root_.File(folder));
    for (const char* program : {"benchwatch", "benchwatch-agent", "benchwatch-worker"})
      std::filesystem::copy(Program(program), root_.File("bin"));
    std::filesystem::copy(StandIn("simulated.so"), root_.File("lib/benchwatch"));
    std::filesystem::copy(StandIn("libscripted_nvml.so"), root_.File("nvml/libnvidia-ml.so.1"));
  }

  // The line that starts one of our programs on the simulated machine.
  std::vector<std::string> Line(const std::string& program, const std::vector<std::string>& words) {
    std::vector<std::string> line{"/usr/bin/env",
                                  "CUDA_VISIBLE_DEVICES=" + own_gpus_,
                                  "ROCR_VISIBLE_DEVICES=",
                                  "LD_LIBRARY_PATH=" + root_.File("nvml"),
                                  "SCRIPTED_NVML=" + root_.File("nvml"),
                                  root_.File("bin/" + program)};
    line.insert(line.end(), words.begin(), words.end());
    return line;
  }

  // Starts an agent whose one job runs `shell` once.
  void StartAgent(const std::string& shell, const std::string& top_keys = "") {
    WriteFile(root_.File("agent.toml"),
              fmt::format("{}\n[sharing]\nmax_host_load = '100%'\n[[job]]\nkind = 'command'\n"
                          "folder = '{}'\nshell = '{}'\nwarmups = 0\niterations = 1\n",
                          top_keys, root_.path(), shell));
    daemon_.emplace();
    agent_.emplace(
        Line("benchwatch-agent", {"--state-dir", root_.File("state"), "--config",
                                  root_.File("agent.toml"), "--server", daemon_->server()}),
        ChildProcess::Options{ChildProcess::Output::kToFile, root_.File("log")});
  }

  std::string NvmlFile(int gpu, const std::string& name) {
    return root_.File(fmt::format("nvml/0000:0{}:00.0.{}", gpu, name));
  }
  void PutUserOn(int gpu) { WriteFile(NvmlFile(gpu, "processes"), std::to_string(getpid())); }
  bool Exists(const std::string& name) { return std::filesystem::exists(root_.File(name)); }

  Json FirstResult() {
    EXPECT_TRUE(Eventually([&] { return !daemon_->Exported().empty(); }));
    return daemon_->Exported().at(0);
  }

  Json RunByHand(std::vector<std::string> words) {
    words.insert(words.begin(), {"run", "command", "--json"});
    words.insert(words.end(), {"--", "true"});
    return Execute(Line("benchwatch", words)).json();
  }

  TemporaryFolder root_;
  std::string own_gpus_ = "0,1,2,3";
  std::optional<TestDaemon> daemon_;
  std::optional<ChildProcess> agent_;
};

TEST_F(GpuSharingTest, ADefaultCommandWaitsForAUserOfAnyGpuAndThenRecordsThemAll) {
  PutUserOn(2);
  WriteFile(NvmlFile(3, "pcie_width"), "8");
  StartAgent("touch ran");
  ASSERT_TRUE(Eventually([&] {
    return daemon_->Client({"status"}).output.find("deferred: GPU-c: process") != std::string::npos;
  }));
  EXPECT_FALSE(Exists("ran"));

  WriteFile(NvmlFile(2, "processes"), "");
  const Json result = FirstResult();
  EXPECT_EQ(result["device"].AsText(), "cpu");
  EXPECT_EQ(result["environment"]["gpu"].AsText(), "4 x Simulated GPU");
  EXPECT_EQ(result["environment"]["driver"].AsText(), "580.1");
  EXPECT_EQ(result["telemetry"]["pcie_width"].AsInteger(), 8);
  EXPECT_EQ(result["telemetry"]["gpu0.pcie_width"].AsInteger(), 16);
}

TEST_F(GpuSharingTest, ItGivesWayToAUserOfAnyGpuButNotToItsOwnOrphan) {
  StartAgent(fmt::format("(setsid sleep 600 & echo $! > {}); touch started; sleep 600",
                         NvmlFile(0, "processes")));
  ASSERT_TRUE(Eventually([&] { return Exists("started"); }));
  PutUserOn(3);
  const Json result = FirstResult();
  EXPECT_EQ(result["outcome"].AsText(), "disturbed");
  EXPECT_EQ(result["detail"].AsText(), "another process has begun to use GPU-d");
}

TEST_F(GpuSharingTest, ItStillGivesWayAfterTheWorkerThatWatchesTheGpusHasDied) {
  StartAgent(fmt::format(
      "until pkill -KILL -f \"^{} [w]atch\"; do sleep 0.1; done; touch started; sleep 600",
      root_.File("bin/benchwatch-worker")));
  ASSERT_TRUE(Eventually([&] { return Exists("started"); }));
  PutUserOn(3);
  EXPECT_EQ(FirstResult()["outcome"].AsText(), "disturbed");
}

TEST_F(GpuSharingTest, AnIgnoredGpuIsHiddenFromItAndNotWaitedFor) {
  PutUserOn(1);
  StartAgent("printf $CUDA_VISIBLE_DEVICES > seen", "ignore_gpus = ['GPU-b']");
  EXPECT_EQ(FirstResult()["environment"]["gpu_count"].AsText(), "3");
  EXPECT_EQ(ReadTextFile(root_.File("seen")), "GPU-a,GPU-c,GPU-d");
}

TEST_F(GpuSharingTest, ARunByHandRecordsTheGpusThatItsVariablesLeaveVisible) {
  own_gpus_ = "1,0";
  EXPECT_EQ(RunByHand({})["environment"]["pci_address"].AsText(), "0000:00:00.0, 0000:01:00.0");
  EXPECT_EQ(RunByHand({"--env", "CUDA_VISIBLE_DEVICES=3"})["environment"]["pci_address"].AsText(),
            "0000:03:00.0");
  EXPECT_EQ(RunByHand({"--device", "GPU-b"})["environment"]["pci_address"].AsText(),
            "0000:01:00.0");
  EXPECT_EQ(RunByHand({"--device", "cpu"})["environment"]["gpu"].type(), Json::Type::kNull);
}

TEST_F(GpuSharingTest, ARunByHandWarnsOfAUserOnOneOfItsGpus) {
  PutUserOn(1);
  const Finished run = Execute(Line("benchwatch", {"run", "command", "--", "true"}));
  EXPECT_EQ(run.status, 0);
  EXPECT_THAT(run.output, HasSubstr(fmt::format("GPU-b: process {} is using this GPU", getpid())));
}

}  // namespace
}  // namespace benchwatch::gpu_sharing_test
