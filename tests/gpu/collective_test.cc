// The collective job through the real NCCL or RCCL. tests/jobs/collective has the simulated GPUs.

#include <optional>

#include "core/os/network.h"
#include "core/os/process.h"
#include "core/os/temporary_folder.h"
#include "jobs/common/run/nccl.h"
#include "tests/gpu/gpu_fixture.h"
#include "worker/devices/scoped_variable.h"

namespace benchwatch::jobs::collective::collective_test {
namespace {

using namespace std::chrono_literals;

class Collectives : public GpuTest {
 protected:
  void SetUp() override {
    GpuTest::SetUp();
    if (!IsSkipped() && InstalledNccl(gpu().backend).empty())
      GTEST_SKIP() << "this machine has neither NCCL nor RCCL";
    runner_.SetTimeout(1min);
  }

  // This process is rank 1, and `benchwatch run` is rank 0. They can share the first GPU because
  // each claims to be on a machine of its own.
  std::vector<Measurement> MeasuredAsSecondRank() {
    const std::string place = "127.0.0.1:" + std::to_string(FindFreePort(0));
    const worker::ScopedVariable count("WORLD_SIZE", "2");
    const worker::ScopedVariable rank("RANK", "1");
    const worker::ScopedVariable local_rank("LOCAL_RANK", "0");
    ChildProcess first({"/usr/bin/env", "RANK=0", "NCCL_HOSTID=first", SiblingProgram("benchwatch"),
                        "run", "collective", "all", "--size", "1000,4M", "--iterations", "2",
                        "--warmups", "1", "--rendezvous", place, "--json"},
                       {ChildProcess::Output::kToFile, folder_.File("first")});
    std::vector<Measurement> results = Measured(
        cpu(), "collective",
        {{"operation", "all"}, {"size", "1000,4M"}, {"ranks", "2"}, {"rendezvous", place}});
    first_status_ = first.Wait(1min).value_or(Ending{-1}).exit_code;
    return results;
  }

  // The library reads these only once in a process, so all tests have the same.
  worker::ScopedVariable machine_{"NCCL_HOSTID", "second"};
  worker::ScopedVariable interface_{"NCCL_SOCKET_IFNAME", "lo"};
  TemporaryFolder folder_;
  int first_status_ = -1;
};

TEST_P(Collectives, AreRightOnThisMachinesGpus) {
  ExpectRight(cpu(), "collective", {{"operation", "all"}, {"size", "1000,16M"}});
}

TEST_P(Collectives, AreRightBetweenTwoRanks) {
  const std::vector<Measurement> results = MeasuredAsSecondRank();
  EXPECT_THAT(results, testing::SizeIs(10));
  for (const Measurement& result : results)
    EXPECT_EQ(result.outcome, Outcome::kOk) << result.detail;
  EXPECT_EQ(first_status_, 0) << ReadTextFile(folder_.File("first"));
}

TEST_P(Collectives, OneFlippedBitIsFoundAndItsRankNamed) {
  bool is_output = true;  // The input is checked first, and then the output.
  tampering_.check_contents = [&is_output](Queue& queue, const Tampering::Proper& proper,
                                           const CheckContents& check) {
    is_output = !is_output;
    if (is_output) {
      float* last = const_cast<float*>(check.data) + check.count - 1;
      std::uint32_t bits = 0;
      queue.CopyNow(&bits, last, sizeof(bits));
      bits ^= 1U;
      queue.CopyNow(last, &bits, sizeof(bits));
    }
    proper();
  };
  for (const Measurement& result : MeasuredAsSecondRank()) {
    ExpectWrong(result, "iteration 1: rank 1 on " + HostName());
    EXPECT_THAT(result.detail, HasSubstr(gpu().id.substr(0, 12) + ") has 1 bad of"));
  }
  EXPECT_EQ(first_status_, 1);
  EXPECT_THAT(ReadTextFile(folder_.File("first")), HasSubstr("rank 1 on " + HostName()));
}

INSTANTIATE_TEST_SUITE_P(Gpu, Collectives, testing::Values("Real"),
                         [](const auto& test) { return test.param; });

}  // namespace
}  // namespace benchwatch::jobs::collective::collective_test
