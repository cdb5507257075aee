// `benchwatch run` over real UCX on loopback, on a machine with the simulated backend's GPUs.

#include "core/os/network.h"

#include <fmt/core.h>

#include <filesystem>

#include "core/base/text.h"
#include "tests/support/helpers.h"
#include "tests/support/programs.h"

namespace benchwatch::network_test {
namespace {

using testing::ContainsRegex;

constexpr const char* kModule = "lib/benchwatch/libbenchwatch-ucx.so";

class NetworkTest : public testing::Test {
 protected:
  void SetUp() override {
    for (const char* folder : {"bin", "lib/benchwatch"})
      std::filesystem::create_directories(root_.File(folder));
    for (const char* program : {"benchwatch", "benchwatch-worker"})
      std::filesystem::copy(Program(program), root_.File("bin"));
    std::filesystem::copy(StandIn("simulated.so"), root_.File("lib/benchwatch"));
    if (!StampOf(Program("../") + kModule)) GTEST_SKIP() << "this build has no UCX";
    std::filesystem::copy(Program("../") + kModule, root_.File(kModule));
  }

  std::vector<std::string> Command(const std::string& variables,
                                   const std::vector<std::string>& arguments) {
    std::vector<std::string> command =
        Split("/usr/bin/env CUDA_VISIBLE_DEVICES= " + variables, " ");
    command.push_back(root_.File("bin/benchwatch"));
    command.insert(command.end(), arguments.begin(), arguments.end());
    return command;
  }

  void StartOther(const std::string& variables, const std::vector<std::string>& arguments) {
    WriteFile(root_.File("other"), "");
    other_.emplace(Command(variables, arguments),
                   ChildProcess::Options{ChildProcess::Output::kToFile, root_.File("other")});
  }

  std::string OtherOutput() { return ReadTextFile(root_.File("other")); }

  // Returns the listener's address.
  std::string Listen(const std::string& flags = "", const std::string& variables = "") {
    StartOther(variables, Split("run network --listen 127.0.0.1:0 " + flags, " "));
    EXPECT_TRUE(Eventually([this] { return OtherOutput().ends_with('\n'); }));
    return "127.0.0.1:" + Split(OtherOutput(), " \n").back();
  }

  // Runs a transfer job as two ranks, and returns how rank 0 ends.
  Finished RunTwoRanks(std::vector<std::string> arguments,
                       const std::vector<std::string>& of_rank_1 = {}) {
    const std::string place = "127.0.0.1:" + std::to_string(FindFreePort(0));
    arguments.insert(arguments.begin(), {"run", "transfer", "--nic", "lo", "--size", "256K",
                                         "--iterations", "3", "--rendezvous", place});
    std::vector<std::string> other = arguments;
    other.insert(other.end(), of_rank_1.begin(), of_rank_1.end());
    StartOther("WORLD_SIZE=2 RANK=1", other);
    return Execute(Command("WORLD_SIZE=2 RANK=0", arguments));
  }

  TemporaryFolder root_;
  std::optional<ChildProcess> other_;
};

TEST_F(NetworkTest, OnePairByHandNeedsNoFurtherFlags) {
  const std::string address = Listen();
  const Finished run = Execute(Command("", {"run", "network", "--connect", address, "--json"}));
  ASSERT_EQ(run.status, 0) << run.output;
  std::vector<std::string> tests;
  for (const std::string& line : Split(run.output, "\n")) {
    const Json result = Json::Parse(line, line);
    tests.push_back(result["params"]["test"].AsText());
    EXPECT_EQ(result["device"].AsText(), "lo");
    EXPECT_EQ(result["outcome"].AsText(), "ok");
    EXPECT_EQ(result["environment"]["transport"].AsText(), "tcp");
  }
  EXPECT_THAT(tests, ElementsAre("send", "receive", "latency"));
  EXPECT_EQ(other_->Wait(1min)->exit_code, 0);
  EXPECT_THAT(Split(OtherOutput(), "\n"), SizeIs(1));
}

TEST_F(NetworkTest, GpuMemoryThatUcxCannotTakeIsStagedAndASecretKeepsOthersOut) {
  const std::string secret = "BENCHWATCH_TEST_SECRET=sesame";
  const auto call =
      Split("run network --device 1 --seconds 0.05 --connect " + Listen("--json", secret), " ");
  const Finished stranger = Execute(Command("", call));
  EXPECT_EQ(stranger.status, 3);
  EXPECT_THAT(stranger.output, HasSubstr("has another secret"));
  const Finished run = Execute(Command(secret, call));
  EXPECT_EQ(run.status, 0);
  EXPECT_THAT(run.output, ContainsRegex("GPU-b>lo +network send .* staged through the host"));
  EXPECT_EQ(other_->Wait(1min)->exit_code, 0);
  EXPECT_THAT(OtherOutput(), AllOf(HasSubstr(R"("test":"latency")"), Not(HasSubstr("sesame"))));
}

TEST_F(NetworkTest, AKilledPartnerHasLeftAndIsNoFailedLink) {
  const std::string address = Listen();
  ChildProcess caller(Command("", {"run", "network", "--connect", address, "--seconds", "600"}),
                      {});
  // The listener closes its port once the partner has come.
  const std::string listening =
      fmt::format(":{:04X} 00000000:0000 0A", ParseEndpoint(address)->port);
  ASSERT_TRUE(
      Eventually([&] { return ReadBytes("/proc/net/tcp").find(listening) == std::string::npos; }));
  caller.Kill();
  EXPECT_EQ(other_->Wait(1min)->exit_code, 3);
  EXPECT_THAT(OtherOutput(), HasSubstr("the partner left"));
}

TEST_F(NetworkTest, ALoneListenerSaysSoWithinItsTimeout) {
  const Finished run =
      Execute(Command("", {"run", "network", "--listen", "127.0.0.1:0", "--wait", "50ms"}));
  EXPECT_EQ(run.status, 3);
  EXPECT_THAT(run.output, HasSubstr("no partner came"));
  EXPECT_EQ(Execute(Command("", {"run", "network"})).status, 2);
}

TEST_F(NetworkTest, WithoutTheModuleTheJobIsSkippedAndDoctorSaysWhy) {
  const std::vector<std::string> doctor{"doctor", "--server", "unix:" + root_.File("none")};
  EXPECT_THAT(Execute(Command("", doctor)).output, ContainsRegex("ok +NICs .* through UCX 1"));
  std::filesystem::remove(root_.File(kModule));
  EXPECT_THAT(Execute(Command("", doctor)).output, ContainsRegex("ok +NICs .* built without UCX"));
  const Finished run = Execute(Command("", {"run", "network", "--listen", "127.0.0.1:0"}));
  EXPECT_EQ(run.status, 3);
  EXPECT_THAT(run.output, HasSubstr("install libucx-dev"));
}

TEST_F(NetworkTest, TwoRanksWriteReadAndCopyInOneTest) {
  const Finished run = RunTwoRanks(
      {"3 2 (R0C0 R0I0.0 R1G1) (R0G0 R1N0.2 R1C0) (G0 G0 G1)", "--nic-chunk-bytes", "48K"});
  EXPECT_EQ(run.status, 0) << run.output;
  EXPECT_THAT(
      run.output,
      AllOf(ContainsRegex(R"(/lo>.*/lo +\(R0C0->R0I0.0->R1G1 2 256K\) +ok .* 3 +over tcp, staged)"),
            ContainsRegex(R"(\(R0G0->R1N0.2->R1C0 2 256K\) +ok)"),
            ContainsRegex(R"(/GPU-a +\(R1G0->R1G0->R1G1 2 256K\) +ok)"),
            ContainsRegex("2 ranks +total +ok")));
  EXPECT_EQ(other_->Wait(1min)->exit_code, 0);
  EXPECT_EQ(OtherOutput(), "");
}

TEST_F(NetworkTest, TheNicPresetsPrintMatrices) {
  EXPECT_THAT(
      RunTwoRanks({"nicp2p", "--use-cpu-mem", "1"}).output,
      ContainsRegex(
          "to R0 NIC 0 +to R1 NIC 0\nR0 NIC 0 +[0-9.]+ +[0-9.]+\nR1 NIC 0 +[0-9.]+ +[0-9.]+\n"));
  EXPECT_THAT(RunTwoRanks({"nicrings", "--gpu-count", "1"}).output,
              ContainsRegex("to NIC 0 GPU 0\nRank 0 +[0-9.]+\nRank 1 +[0-9.]+\n"));
}

TEST_F(NetworkTest, RanksWithDifferentSettingsDoNotMeasure) {
  const Finished run = RunTwoRanks({"nicrings"}, {"--warmups", "9"});
  EXPECT_EQ(run.status, 3);
  EXPECT_THAT(run.output, HasSubstr("warmups"));
  EXPECT_EQ(other_->Wait(1min)->exit_code, 0);
  EXPECT_THAT(OtherOutput(), Not(HasSubstr("warmups")));
}

TEST_F(NetworkTest, OnlyTheTransferWhoseNicCorruptsDataIsWrong) {
  std::filesystem::copy(StandIn("libfaulty_nics.so"), root_.File(kModule),
                        std::filesystem::copy_options::overwrite_existing);
  const Finished run = Execute(
      Command("", {"run", "transfer", "-2 (C0 I0.0 G0 1 64K) (C0 I0.0 C0 1 32K)", "--nic", "lo"}));
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(run.output, AllOf(ContainsRegex("64K\\) +wrong\n +iteration 1: 1 of 16384 words"),
                                ContainsRegex("32K\\) +skipped")));
}

}  // namespace
}  // namespace benchwatch::network_test
