#include "core/launch/foreign_processes.h"

#include <fmt/core.h>

#include <filesystem>

#include "tests/support/helpers.h"

namespace benchwatch::foreign_processes_test {
namespace {

constexpr int kAgent = 10;
constexpr int kWorker = 11;
constexpr int kShell = 12;
constexpr int kUser = 20;

class ForeignProcessMonitorTest : public testing::Test {
 protected:
  ForeignProcessMonitorTest() {
    Start(kWorker, kAgent, "/dev/nvidia-uvm");
    Start(kShell, kWorker, "/dev/null");
    Start(kUser, 1, "/dev/nvidia-uvm");
  }

  void Start(int process, int parent, const std::string& open_file) {
    const std::string folder = proc_.File(std::to_string(process));
    std::filesystem::create_directories(folder + "/fd");
    WriteFile(folder + "/stat", fmt::format("{} (a) b) S {}", process, parent));
    std::filesystem::create_symlink(open_file, folder + "/fd/3");
  }
  void StartWorker(int process, const std::string& mode) {
    Start(process, kAgent, "/dev/nvidia-uvm");
    WriteFile(proc_.File(fmt::format("{}/cmdline", process)),
              std::string("benchwatch-worker") + '\0' + mode + '\0');
  }
  void End(int process) { std::filesystem::remove_all(proc_.File(std::to_string(process))); }

  // The verdict after the driver has given the same list for a second.
  std::optional<int> AfterASecondOf(const std::vector<int>& processes,
                                    const std::string& gpu = "GPU-a") {
    for (int reading = 0; reading < 10; ++reading) {
      if (const auto found = monitor_.Find({.device = gpu, .processes = processes})) return found;
    }
    return std::nullopt;
  }

  TemporaryFolder proc_;
  ForeignProcessMonitor monitor_{proc_.path(), kAgent, {.starts_programs = true}};
};

TEST_F(ForeignProcessMonitorTest, ABuiltInJobHasOneProcessOnAGpuAlsoInAContainer) {
  ForeignProcessMonitor monitor(proc_.path(), kAgent, {});
  EXPECT_EQ(monitor.Find({.processes = {kWorker}}), std::nullopt);
  EXPECT_EQ(monitor.Find({.processes = {kWorker, kUser}}), kUser);
  EXPECT_EQ(monitor.Find({.processes = {9001}}), std::nullopt);
  EXPECT_TRUE(monitor.Find({.processes = {9001, 9002}}));
}

TEST_F(ForeignProcessMonitorTest, InAContainerOneWorkerMayStillBeListedBesideTheNext) {
  monitor_ = {proc_.path(), kAgent, {}};
  StartWorker(30, "watch");
  StartWorker(31, "run");
  EXPECT_EQ(AfterASecondOf({9001}), std::nullopt);
  End(31);
  StartWorker(32, "run");
  EXPECT_EQ(AfterASecondOf({9001, 9002}), std::nullopt);
  EXPECT_EQ(AfterASecondOf({9002}), std::nullopt);
  EXPECT_EQ(monitor_.Find({.device = "GPU-a", .processes = {9002, 9003}}), 9003);
}

TEST_F(ForeignProcessMonitorTest, WhereEveryProcessHasTheSameIdTheyAreCounted) {
  Start(1, 0, "/dev/null");
  StartWorker(31, "run");
  for (const int id : {0, 1, kAgent}) {
    monitor_ = {proc_.path(), kAgent, {}};
    EXPECT_EQ(AfterASecondOf({id}), std::nullopt);
    EXPECT_EQ(AfterASecondOf({id, id}), id);
  }
}

TEST_F(ForeignProcessMonitorTest, InAContainerAUserWhoPassedForOurProgramIsNoticedAfterItsEnd) {
  Start(13, kShell, "/dev/nvidia-uvm");
  EXPECT_EQ(AfterASecondOf({9001}), std::nullopt);
  End(13);
  for (int second = 0; second < 3; ++second) EXPECT_EQ(AfterASecondOf({9001}), std::nullopt);
  EXPECT_EQ(AfterASecondOf({9001}), 9001);
}

TEST_F(ForeignProcessMonitorTest, AProgramsDescendantsAreOursEvenAfterTheyHaveEnded) {
  Start(13, kShell, "/dev/nvidia-uvm");
  EXPECT_EQ(AfterASecondOf({13}), std::nullopt);
  End(13);
  EXPECT_EQ(AfterASecondOf({13}), std::nullopt);
  EXPECT_EQ(monitor_.Find({.processes = {13, kUser}}), kUser);
}

TEST_F(ForeignProcessMonitorTest, InAContainerEachProgramWithTheDriverOpenExplainsOneId) {
  Start(13, kShell, "/dev/nvidia-uvm");
  Start(14, kShell, "/dev/kfd");
  EXPECT_EQ(AfterASecondOf({9001, 9002}), std::nullopt);
  EXPECT_EQ(AfterASecondOf({9001, 9002}, "GPU-b"), std::nullopt);
  EXPECT_EQ(AfterASecondOf({9001, 9002, 9003}), 9003);
}

TEST_F(ForeignProcessMonitorTest, InAContainerAUserIsNoticedWhileOurProgramLeavesTheGpuAlone) {
  EXPECT_EQ(AfterASecondOf({9001}), 9001);
}

TEST_F(ForeignProcessMonitorTest, InAContainerOneIterationMayStillBeListedDuringTheNext) {
  Start(13, kShell, "/dev/nvidia-uvm");
  EXPECT_EQ(AfterASecondOf({9001}), std::nullopt);
  End(13);
  Start(14, kShell, "/dev/nvidia-uvm");
  EXPECT_EQ(AfterASecondOf({9001, 9002}), std::nullopt);
}

TEST_F(ForeignProcessMonitorTest, AnIdThatIsListedOnlyForAMomentIsNoUser) {
  for (int id = 9001; id < 9010; ++id) {
    EXPECT_EQ(monitor_.Find({.processes = {id}}), std::nullopt);
    EXPECT_EQ(monitor_.Find({}), std::nullopt);
  }
}

TEST_F(ForeignProcessMonitorTest, AJobMaySayHowManyOfItsProcessesAreNotItsChildren) {
  Start(21, 1, "/dev/nvidia-uvm");
  monitor_ = {proc_.path(), kAgent, {.starts_programs = true, .outside_processes = 1}};
  EXPECT_EQ(AfterASecondOf({21}), std::nullopt);
  EXPECT_EQ(AfterASecondOf({21, kUser}), kUser);
}

TEST_F(ForeignProcessMonitorTest, AHiddenProcessShowsAsMemoryThatNoListedOneHas) {
  const auto finds = [this](ForeignProcessMonitor::OurWork work, const std::vector<int>& listed,
                            const std::vector<std::int64_t>& mebibytes) {
    ForeignProcessMonitor monitor(proc_.path(), kAgent, work);
    return std::ranges::any_of(mebibytes, [&](std::int64_t unlisted) {
      return monitor
          .Find({.device = "GPU-a", .processes = listed, .unlisted_bytes = unlisted << 20})
          .has_value();
    });
  };
  const std::vector<std::int64_t> arrival{0, 11, 29, 530, 1601, 1601};
  EXPECT_TRUE(finds({}, {kWorker}, arrival));
  EXPECT_FALSE(finds({}, {kWorker}, {400, 411, 440, 411, 411}))
      << "a display that was there before";
  EXPECT_FALSE(finds({}, {kWorker}, {11, 9000, 9000, 11, 9000})) << "memory that is being freed";
  EXPECT_FALSE(finds({}, {}, arrival)) << "a driver that hides our worker too";
  EXPECT_FALSE(finds({.managed_memory = true}, {kWorker}, arrival));
  EXPECT_FALSE(finds({.starts_programs = true}, {kShell}, arrival));
}

}  // namespace
}  // namespace benchwatch::foreign_processes_test
