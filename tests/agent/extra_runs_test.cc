#include "agent/extra_runs.h"

#include "jobs/kinds.h"
#include "tests/support/helpers.h"

namespace benchwatch::agent {
namespace {

class ExtraRunPaceTest : public testing::Test {
 protected:
  std::optional<TimePoint> Next(const ExtraRunOrder& order) {
    return pace_.NextRun(job_, state_, std::vector{order});
  }

  TemporaryFolder folder_;
  AgentState memory_{folder_.File("agent.db")};
  ExtraRunPace pace_{memory_};
  PlannedJob job_{{ReadJob(jobs::BuiltInKinds(), "product", "gemm", TextMap{{"geometry", "64"}}),
                   {.id = "GPU-a"}}};
  JobState state_{"product", "GPU-a", kStart, kStart + 1h};
};

TEST_F(ExtraRunPaceTest, OnlyTheNamedJobOnItsDeviceRunsAgain) {
  EXPECT_EQ(Next({"product", "GPU-a", 2min}), kStart + 2min);
  EXPECT_EQ(Next({"product", "GPU-a>GPU-b", 2min}), kStart + 2min);
  EXPECT_EQ(Next({"product", "GPU-b", 2min}), std::nullopt);
  EXPECT_EQ(Next({"rm -rf /", "GPU-a", 2min}), std::nullopt);
}

TEST_F(ExtraRunPaceTest, AFrequentJobGetsThemSooner) {
  state_.next_run = kStart + 30s;
  EXPECT_EQ(Next({"product", "GPU-a", 2min}), kStart + 10s);
}

TEST_F(ExtraRunPaceTest, TheyAreCappedWhateverTheDaemonAsks) {
  for (std::size_t run = 0; run < ExtraRunPace::kMostInAnHour; ++run) {
    pace_.RecordRun(job_, *Next({"product", "GPU-a", 1s}));
  }
  EXPECT_EQ(Next({"product", "GPU-a", 1s}), kStart + 1s + 1h);
}

TEST_F(ExtraRunPaceTest, TheCapOutlastsARestartAndEndsAnHourAfterTheClockIsSetBack) {
  for (int run = 1; run <= 24; ++run) pace_.RecordRun(job_, kStart + run * 1s);
  const std::vector<ExtraRunOrder> orders{{"product", "GPU-a", 1s}};
  ExtraRunPace restarted(memory_);
  restarted.AdvanceTo(kStart + 1min);
  EXPECT_EQ(restarted.NextRun(job_, state_, orders), kStart + 1s + 1h);

  const TimePoint last_year = kStart - 8760h;
  restarted.AdvanceTo(last_year);
  EXPECT_EQ(restarted.NextRun(job_, {"product", "GPU-a", last_year, last_year + 2h}, orders),
            last_year + 1h);
}

}  // namespace
}  // namespace benchwatch::agent
