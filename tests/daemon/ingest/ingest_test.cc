#include "tests/daemon/rig.h"

namespace benchwatch::daemon::ingest_test {
namespace {

using IngestTest = DaemonRig;

std::vector<Measurement> As(std::vector<Measurement> runs, const SeriesKey& key) {
  for (Measurement& run : runs) run.key = key;
  return runs;
}

TEST_F(IngestTest, ARegressionIsOneIncidentThatResolvesWhenSpeedReturns) {
  Take(Runs(20, 100));
  Take(Runs(2, 110));
  EXPECT_THAT(Incidents(), IsEmpty());

  Take(Runs(30, 110));
  ASSERT_THAT(Incidents(), SizeIs(1));
  EXPECT_THAT(Title(Incidents()[0]), StartsWith("rig-07 GPU-1: gemm is 10% slower"));
  EXPECT_EQ(Since(Incidents()[0]), kStart + 20h);
  EXPECT_EQ(Channel().waiting, 1);

  clock_.Advance(1h);
  Take(Runs(10, 100));
  ASSERT_THAT(Incidents(), SizeIs(1));
  EXPECT_EQ(Incidents()[0].resolved, kStart + 1h);
  EXPECT_EQ(Channel().waiting, 2);
}

TEST_F(IngestTest, DecidesTheSameHoweverOftenItIsRestarted) {
  std::vector<Measurement> runs;
  for (const double level : {100, 105, 100, 90, 130}) {
    std::ranges::copy(Runs(21, level), std::back_inserter(runs));
  }
  for (const Measurement& run : runs) Take({run});
  const std::vector<Incident> incidents = Incidents();
  const Histories histories = queries_->GetHistory({});
  ASSERT_THAT(incidents, SizeIs(2));

  for (const std::size_t period : {1, 7}) {
    StartAfresh();
    for (std::size_t i = 0; i < runs.size(); ++i) {
      if (i % period == 0) Restart();
      Take({runs[i]});
    }
    EXPECT_EQ(Incidents(), incidents);
    EXPECT_EQ(queries_->GetHistory({}), histories);
    EXPECT_EQ(Channel().waiting, 3);
  }
}

TEST_F(IngestTest, ALateResultOrNewSettingsRepeatNoNotice) {
  Take(Runs(20, 100));
  Take(Runs(10, 110));
  Take(Runs(10, 100));
  Take(Runs(5, 150));
  ASSERT_EQ(Channel().waiting, 3);

  Take({RunAt(-1, 100)});
  settings_.rules = Rules({.min_change_percent = 1});
  Restart();
  Take(Runs(1, 150));
  EXPECT_EQ(Channel().waiting, 3);
  EXPECT_THAT(Incidents(), SizeIs(2));
  const SeriesHistory history = queries_->GetHistory({}).series.at(0);
  ASSERT_THAT(history.changes, SizeIs(3));
  EXPECT_EQ(history.changes[0].index, 21);
}

TEST_F(IngestTest, JobsOfOneHostThatSlowTogetherAreOneIncident) {
  const SeriesKey copy{.benchmark = "copy", .host = "rig-07"};
  const SeriesKey elsewhere{.benchmark = "sort", .host = "rig-08"};
  for (const auto& runs : {Runs(20, 100), Runs(3, 110)}) {
    for (const SeriesKey& key : {runs[0].key, copy, elsewhere}) Take(As(runs, key));
  }
  ASSERT_THAT(Incidents(), SizeIs(2));
  EXPECT_THAT(Incidents()[1].findings, SizeIs(2));

  const auto recovery = Runs(3, 100);
  Take(recovery);
  EXPECT_FALSE(Incidents()[1].resolved);
  Take(As(recovery, copy));
  EXPECT_TRUE(Incidents()[1].resolved);
}

TEST_F(IngestTest, AnOldOpenIncidentDoesNotSwallowANewRegression) {
  const SeriesKey copy{.benchmark = "copy", .host = "rig-07"};
  Take(Runs(20, 100));
  Take(Runs(3, 110));
  Take(As(Runs(20, 100), copy));
  Take(As(Runs(3, 110), copy));
  EXPECT_THAT(Incidents(), SizeIs(2));
}

TEST_F(IngestTest, OtherBranchesAndEnvironmentsDoNotDisturbTheMainSeries) {
  Take(Runs(20, 100));
  std::vector<Measurement> runs = Runs(10, 200);
  for (Measurement& run : runs) run.key.branch = "topic";
  Take(runs);
  runs = Runs(10, 100);
  for (Measurement& run : runs) {
    run.key.branch = "main";
    run.environment = {{"driver", "new"}};
  }
  Take(runs);
  EXPECT_THAT(Incidents(), IsEmpty());
  EXPECT_EQ(queries_->GetHistory({}).series.at(0).standing.runs, 30);
}

TEST_F(IngestTest, AWrongAnswerIsCriticalAtOnce) {
  Measurement wrong = RunAt(0, 100);
  wrong.outcome = Outcome::kWrong;
  wrong.detail = "C(3, 4) is nan";
  Take({wrong});
  const Incident incident = Incidents().at(0);
  EXPECT_EQ(Title(incident), "rig-07 GPU-1: gemm gave a wrong answer");
  EXPECT_EQ(incident.severity, Severity::kCritical);
  EXPECT_EQ(incident.findings.at(0).detail, "C(3, 4) is nan");
}

TEST_F(IngestTest, ConvertsToTheUnitOfTheFirstSamples) {
  std::vector<Measurement> runs = Runs(3, 100);
  runs[0] = {.id = "crash", .key = runs[0].key, .time = kStart, .outcome = Outcome::kFailed};
  runs[2].unit = "ms";
  runs[2].samples = {0.25};
  for (const Measurement& run : runs) Take({run});
  EXPECT_EQ(Exported().at(2).unit, "us");
  EXPECT_THAT(Exported().at(2).samples, ElementsAre(250));
}

TEST_F(IngestTest, ARefusalHoldsUpTheRestOnlyWhenAsked) {
  std::vector<Measurement> runs = Runs(4, 100);
  runs[1].unit = "GB/s";
  runs[2].samples = {std::nan("")};
  EXPECT_THAT(Take(runs, Batch::Mode::kAllOrNothing).refusals, SizeIs(2));
  EXPECT_THAT(Take({runs[0]}, Batch::Mode::kCheckOnly).refusals, IsEmpty());
  EXPECT_EQ(queries_->GetHistory({}).matching, 0);

  const Receipt receipt = Take(runs);
  EXPECT_EQ(receipt.stored, 2);
  EXPECT_EQ(receipt.refusals.at(1).position, 2U);
}

}  // namespace
}  // namespace benchwatch::daemon::ingest_test
