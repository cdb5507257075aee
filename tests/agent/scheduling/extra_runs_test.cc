#include "agent/scheduling/extra_runs.h"

#include "jobs/kinds.h"
#include "tests/support/helpers.h"

namespace benchwatch::agent::extra_runs_test {
namespace {

class ExtraRunLimiterTest : public testing::Test {
 protected:
  std::optional<TimePoint> Next(const ExtraRunOrder& order) {
    return limiter_.NextRun(job_, state_, std::vector{order});
  }

  TemporaryFolder folder_;
  AgentState saved_{folder_.File("agent.db")};
  ExtraRunLimiter limiter_{saved_};
  PlannedJob job_{{ReadJob(jobs::BuiltInKinds(), "product", "gemm", TextMap{{"geometry", "64"}}),
                   {.id = "GPU-a"}}};
  JobState state_{"product", "GPU-a", kStart, kStart + 1h};
};

TEST_F(ExtraRunLimiterTest, OnlyTheNamedJobOnItsDeviceRunsAgain) {
  EXPECT_EQ(Next({"product", "GPU-a", 2min}), kStart + 2min);
  EXPECT_EQ(Next({"product", "GPU-a>GPU-b", 2min}), kStart + 2min);
  EXPECT_EQ(Next({"product", "GPU-b", 2min}), std::nullopt);
  EXPECT_EQ(Next({"rm -rf /", "GPU-a", 2min}), std::nullopt);
}

TEST_F(ExtraRunLimiterTest, AFrequentJobGetsThemSooner) {
  state_.next_run = kStart + 30s;
  EXPECT_EQ(Next({"product", "GPU-a", 2min}), kStart + 10s);
}

TEST_F(ExtraRunLimiterTest, TheyAreCappedWhateverTheDaemonAsks) {
  for (std::size_t run = 0; run < ExtraRunLimiter::kMostInAnHour; ++run) {
    limiter_.RecordRun(job_, *Next({"product", "GPU-a", 1s}));
  }
  EXPECT_EQ(Next({"product", "GPU-a", 1s}), kStart + 1s + 1h);
}

TEST_F(ExtraRunLimiterTest, TheCapOutlastsARestartAndEndsAnHourAfterTheClockIsSetBack) {
  for (int run = 1; run <= 24; ++run) limiter_.RecordRun(job_, kStart + run * 1s);
  const std::vector<ExtraRunOrder> orders{{"product", "GPU-a", 1s}};
  ExtraRunLimiter restarted(saved_);
  restarted.AdvanceTo(kStart + 1min);
  EXPECT_EQ(restarted.NextRun(job_, state_, orders), kStart + 1s + 1h);

  const TimePoint last_year = kStart - 8760h;
  restarted.AdvanceTo(last_year);
  EXPECT_EQ(restarted.NextRun(job_, {"product", "GPU-a", last_year, last_year + 2h}, orders),
            last_year + 1h);
}

}  // namespace
}  // namespace benchwatch::agent::extra_runs_test
