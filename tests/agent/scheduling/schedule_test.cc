#include "agent/scheduling/schedule.h"

#include "jobs/kinds.h"
#include "tests/support/helpers.h"

namespace benchwatch::agent::schedule_test {
namespace {

PlannedJob Gemm(const std::string& geometry) {
  return {{ReadJob(jobs::BuiltInKinds(), "job", "gemm", TextMap{{"geometry", geometry}}),
           {.id = "cpu"}}};
}

class ScheduleTest : public testing::Test {
 protected:
  TimePoint Next(TimePoint now) { return schedule_.StateOf(job_, now).next_run; }

  TemporaryFolder folder_;
  AgentState saved_{folder_.File("agent.db")};
  Schedule schedule_{saved_, /*run_now=*/false};
  PlannedJob job_ = Gemm("64");
};

TEST_F(ScheduleTest, RunsAtOnceAndThenEachIntervalGiveOrTakeTheJitter) {
  EXPECT_EQ(Next(kStart), kStart);
  schedule_.RecordRun(job_, kStart, -1);
  EXPECT_EQ(Next(kStart), kStart + 54min);
  job_.timing.jitter = 20min;
  schedule_.RecordRun(job_, kStart, 0.5);
  EXPECT_EQ(Next(kStart), kStart + 70min);
}

TEST_F(ScheduleTest, TheFirstRunsComeSoonerWhileLearning) {
  job_.timing = {.learning_runs = 2, .learning_interval = 10s};
  schedule_.RecordRun(job_, kStart, 0);
  EXPECT_EQ(Next(kStart), kStart + 10s);
  schedule_.RecordRun(job_, kStart, 0);
  EXPECT_EQ(Next(kStart), kStart + 1h);
}

TEST_F(ScheduleTest, ARestartKeepsTheScheduleUnlessToldToRunNow) {
  schedule_.RecordRun(job_, kStart, 0);
  EXPECT_EQ(Schedule(saved_, false).StateOf(job_, kStart).next_run, kStart + 1h);
  Schedule eager(saved_, true);
  EXPECT_EQ(eager.StateOf(job_, kStart).next_run, kStart);
  eager.RecordRun(job_, kStart, 0);
  EXPECT_EQ(eager.StateOf(job_, kStart).next_run, kStart + 1h);
}

TEST_F(ScheduleTest, ASpreadFirstRunComesWithinTheIntervalUnlessToldToRunNow) {
  job_.timing = {.interval = 24h, .spreads_first_run = true};
  schedule_.RecordPlan({job_}, kStart);
  EXPECT_THAT(Next(kStart), AllOf(testing::Ge(kStart + 10min), testing::Le(kStart + 24h)));
  EXPECT_EQ(Next(kStart + 5min), Next(kStart));
  EXPECT_LE(Next(kStart - 8760h), kStart - 8736h);
  EXPECT_EQ(Schedule(saved_, true).StateOf(job_, kStart).next_run, kStart);
}

TEST_F(ScheduleTest, AChangedJobOrAClockSetBackIsDueAtOnce) {
  schedule_.RecordRun(job_, kStart, 0);
  EXPECT_EQ(Next(kStart - 8760h), kStart - 8760h);
  job_ = Gemm("128");
  EXPECT_EQ(Next(kStart), kStart);
}

TEST_F(ScheduleTest, TheAgentKeepsItsId) {
  EXPECT_THAT(saved_.AgentId(), SizeIs(32));
  EXPECT_EQ(AgentState(folder_.File("agent.db")).AgentId(), saved_.AgentId());
}

}  // namespace
}  // namespace benchwatch::agent::schedule_test
