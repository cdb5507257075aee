// Results that are imported, late or wrongly dated.

#include "core/model/wording/notice_wording.h"
#include "tests/daemon/rig.h"

namespace benchwatch::daemon::arrival_test {
namespace {

using ArrivalTest = DaemonRig;

std::vector<Measurement> OnCard(std::vector<Measurement> runs, const std::string& host) {
  for (Measurement& run : runs) {
    run.key.host = host;
    run.environment["gpu"] = "NVIDIA H200";
  }
  return runs;
}

std::vector<Measurement> AtCommit(std::vector<Measurement> runs, const std::string& commit) {
  for (Measurement& run : runs) run.commit = commit;
  return runs;
}

TEST_F(ArrivalTest, OldHistoryHasItsChangesAndItsLatestLevelIsTheBaseline) {
  const std::vector<Measurement> oldest = Runs(30, 50);
  Import(Runs(30, 100));
  Import(Runs(30, 120));
  Take(Runs(10, 120));
  Import(oldest);
  Take(Runs(10, 120));

  EXPECT_THAT(queries_->GetHistory({.most_runs = 200}).series.at(0).changes, SizeIs(2));
  EXPECT_NEAR(*History().standing.baseline, 120, 0.1);
  EXPECT_THAT(Incidents(), IsEmpty());
}

TEST_F(ArrivalTest, AnImportNeitherClosesNorAcceptsAnOpenRegression) {
  Take(Runs(30, 100));
  Take(Runs(5, 110));
  ASSERT_THAT(Messages(), SizeIs(1));

  Import({RunAt(-5, 100)});
  Import(Runs(1, 110));
  Measurement undated = RunAt(-6, 100);
  undated.time.reset();
  Import({undated});
  EXPECT_THAT(Messages(), IsEmpty());
  EXPECT_THAT(OpenIncidents(), SizeIs(1));
  EXPECT_NEAR(*History().standing.baseline, 100, 0.1);
}

TEST_F(ArrivalTest, ABackfillOfTheBadLevelMovesTheStartAndNotTheBaseline) {
  Import(Runs(40, 100));
  const std::vector<Measurement> backfill = Runs(4, 130);
  Submit(Runs(8, 130));
  ASSERT_THAT(Messages(), SizeIs(1));
  Import(backfill);
  Submit(Runs(30, 130));
  EXPECT_THAT(Messages(), IsEmpty());
  EXPECT_EQ(Since(OpenIncidents().at(0)), kStart + 40h);
  EXPECT_NEAR(*History().standing.baseline, 100, 0.1);
}

TEST_F(ArrivalTest, SlowOldHistoryDoesNotHideALossThatFreshRunsShowed) {
  const std::vector<Measurement> old = Runs(40, 130);
  Submit(Runs(25, 100));
  Submit(Runs(8, 130));
  ASSERT_THAT(Messages(), SizeIs(1));
  Import(old);
  Submit(Runs(30, 130));
  EXPECT_THAT(Messages(), IsEmpty());
  EXPECT_TRUE(History().standing.regressed);
}

TEST_F(ArrivalTest, ARecoveryThatWasImportedClosesNothingUntilAFreshRunAgrees) {
  Submit(Runs(40, 100));
  Submit(Runs(12, 130));
  Messages();
  Import(Runs(10, 100));
  Restart();
  Submit(Runs(1, 130));
  EXPECT_THAT(Messages(), IsEmpty());
  EXPECT_THAT(Join(EvidenceLines(OpenIncidents().at(0), 0), "\n"), HasSubstr("once a fresh one"));
  Submit(Runs(1, 100));
  EXPECT_THAT(Messages(), ElementsAre(HasSubstr("back to normal")));
  EXPECT_LT(Incidents().at(0).findings.at(0).ended, kStart + 62h);
}

TEST_F(ArrivalTest, ImportedOkRunsDoNotCloseAWrongAnswer) {
  std::vector<Measurement> runs = Runs(5, 100);
  runs.back().outcome = Outcome::kWrong;
  Submit(runs);
  Messages();
  Import(Runs(5, 100));
  EXPECT_THAT(Messages(), IsEmpty());
  Submit(Runs(1, 100));
  EXPECT_THAT(Messages(), ElementsAre(StartsWith("RESOLVED #1")));
}

TEST_F(ArrivalTest, ADecisionThatAnImportedRunCarriesIsNamedAsTheReason) {
  Submit(Runs(40, 100));
  Submit(Runs(5, 130));
  std::vector<Measurement> runs = Runs(1, 130);
  runs[0].decisions.Add(Decision::kAcceptLevel);
  Messages();
  Import(runs);
  EXPECT_THAT(Messages(), ElementsAre(HasSubstr("accepted by benchwatchd: a result line carried")));
}

TEST_F(ArrivalTest, ASlowCardIsNeverBackToNormalBecauseItsPeersChanged) {
  const std::vector<Measurement> healthy = Runs(12, 100);
  hour_ = 0;
  const std::vector<Measurement> slow = Runs(12, 130);
  for (int host = 0; host < 4; ++host) Submit(OnCard(healthy, "peer-" + std::to_string(host)));
  Submit(OnCard(slow, "rig-07"));
  ASSERT_THAT(Messages(), SizeIs(1));
  for (int host = 0; host < 8; ++host) Import(OnCard(slow, "old-" + std::to_string(host)));
  EXPECT_THAT(Messages(), IsEmpty());
  Act({.kind = ActionKind::kRetire, .filter = {.host = "peer-0"}});
  EXPECT_THAT(Messages(),
              ElementsAre(AllOf(HasSubstr("withdrawn"), HasSubstr("not become faster"))));
}

TEST_F(ArrivalTest, AnOldSkippedRunLeavesImportedHistoryAccepted) {
  Import(Runs(40, 100));
  Import(Runs(60, 130));
  Submit(Runs(3, 130));
  Measurement skipped = RunAt(-9000, 100);
  skipped.outcome = Outcome::kSkipped;
  Submit({skipped});
  EXPECT_THAT(Incidents(), IsEmpty());
}

TEST_F(ArrivalTest, FillingAGapGivesBackALossThatHadPassedForAnEarlierPartOfAnother) {
  Submit(Runs(40, 100));
  Submit(Runs(20, 150));
  Submit(Runs(10, 100));
  const std::vector<Measurement> gap = Runs(90, 100);
  Submit(Runs(10, 150));
  Submit(gap);
  ASSERT_THAT(Incidents(), SizeIs(2));
  EXPECT_THAT((std::vector{Since(Incidents()[0]), Since(Incidents()[1])}),
              testing::UnorderedElementsAre(kStart + 40h, kStart + 160h));
}

TEST_F(ArrivalTest, ALateRunKeepsEvidenceThatPeersAddedSinceTheCheckpoint) {
  std::vector<Measurement> healthy = Runs(150, 100);
  hour_ = 0;
  Submit(OnCard(Runs(100, 100), "rig-07"));
  std::vector<Measurement> slow = OnCard(Runs(50, 110), "rig-07");
  const Measurement late = slow[40];
  slow.erase(slow.begin() + 40);
  Submit(slow);
  for (int host = 0; host < 4; ++host) Submit(OnCard(healthy, "peer-" + std::to_string(host)));
  Submit({late});
  EXPECT_EQ(Incidents().back().findings.at(0).peers.compared, 4);
}

TEST_F(ArrivalTest, ExcludingARunOfAnAcceptedLossLeavesItAccepted) {
  Submit(Runs(40, 100));
  std::vector<Measurement> slow = Runs(3, 130);
  slow[1].run = "odd";
  Submit(slow);
  Act({.kind = ActionKind::kAccept, .incident = 1});
  Act({.kind = ActionKind::kExclude, .filter = {.host = "rig-07"}, .run = "odd"});
  Messages();
  Submit(Runs(10, 130));
  EXPECT_THAT(Messages(), IsEmpty());
  EXPECT_NEAR(*History().standing.baseline, 130, 0.2);
}

TEST_F(ArrivalTest, RunsFromAClockThatIsAheadKeepTheirOrder) {
  std::vector<Measurement> runs = Runs(60, 100);
  std::ranges::move(Runs(12, 130), std::back_inserter(runs));
  for (int i = 0; i < std::ssize(runs); ++i) runs[i].time = kStart + (i - 54) * 1min;
  Take(runs, Batch::Mode::kKeepGood, Origin::kSubmitted);
  EXPECT_THAT(Messages(), ElementsAre(StartsWith("ALERT #1")));
  EXPECT_EQ(Exported().back().id, runs.back().id);
}

TEST_F(ArrivalTest, AnExportThatHoldsARunFromNextYearImports) {
  Take({RunAt(0, 100), RunAt(9000, 100)});
  const std::vector<Measurement> exported = Exported();
  StartAfresh();
  const Receipt receipt = Take(exported, Batch::Mode::kAllOrNothing, Origin::kImported);
  EXPECT_EQ(receipt.stored, 2);
  EXPECT_EQ(receipt.redated, 1);
}

TEST_F(ArrivalTest, UndatedHistoryGoesBeforeFreshRunsFromEarlierThatDay) {
  std::vector<Measurement> old = Runs(30, 100);
  for (Measurement& run : old) run.time.reset();
  clock_.Advance(40h);
  Import(old);
  Submit(Runs(8, 130));
  EXPECT_THAT(Messages(), ElementsAre(HasSubstr("30% slower")));
  EXPECT_EQ(Import(old).repeats, 30);
}

TEST_F(ArrivalTest, TroubleThatAnImportRevealsIsAnnouncedWithTheNextFreshResult) {
  Take(Runs(30, 100));
  Import(Runs(5, 110));
  Wait(5min);
  EXPECT_TRUE(IsHeldBack(OpenIncidents().at(0)));
  EXPECT_THAT(Messages(), IsEmpty());
  Take(Runs(1, 110));
  EXPECT_THAT(Messages(), ElementsAre(StartsWith("ALERT #1")));
}

TEST_F(ArrivalTest, ImportedCardsArePeersAtOnce) {
  const std::vector<Measurement> healthy = Runs(40, 100);
  for (int host = 0; host < 8; ++host) Import(OnCard(healthy, "peer-" + std::to_string(host)));
  hour_ = 0;
  Import(OnCard(Runs(40, 113), "rig-07"));
  EXPECT_EQ(OpenIncidents().at(0).kind, IncidentKind::kSlowerThanPeers);
  EXPECT_THAT(Messages(), IsEmpty());
  Take(OnCard(Runs(1, 113), "rig-07"));
  EXPECT_THAT(Messages(), ElementsAre(HasSubstr("13% slower than its peers")));
}

TEST_F(ArrivalTest, LateResultsCorrectTheCommitThatIsBlamed) {
  Submit(AtCommit(Runs(30, 100), "aaa"));
  const std::vector<Measurement> late = AtCommit(Runs(3, 110), "bbb");
  Submit(AtCommit(Runs(12, 110), "ccc"));
  ASSERT_THAT(Messages(), ElementsAre(HasSubstr("ccc")));

  Submit(late);
  ASSERT_THAT(Incidents(), SizeIs(1));
  const Finding finding = Incidents()[0].findings.at(0);
  EXPECT_EQ(finding.change->first_run_after.commit, "bbb");
  EXPECT_EQ(finding.differences.at(0).after, "bbb");
  EXPECT_EQ(finding.since(), kStart + 30h);
  EXPECT_THAT(Messages(), IsEmpty());
}

TEST_F(ArrivalTest, ALateWrongAnswerIsRecordedAndToldThoughItIsOver) {
  Take(Runs(20, 100));
  std::vector<Measurement> late = Runs(1, 100);
  late[0].outcome = Outcome::kWrong;
  Take(Runs(300, 100));
  Submit(late);
  ASSERT_THAT(Incidents(), SizeIs(1));
  EXPECT_EQ(Since(Incidents()[0]), kStart + 20h);
  EXPECT_THAT(Messages(), ElementsAre(HasSubstr("gave a wrong answer"), StartsWith("RESOLVED #1")));
}

TEST_F(ArrivalTest, ALateRunFindsACheckpointAboutAsFarBackAsItIsLate) {
  Take(Runs(5000, 100));
  readers_->Read([&](Store& store) {
    const Series series = store.series().Get(1);
    for (const int lateness : {1, 40, 300, 1500}) {
      const auto checkpoint = store.checkpoints().LastBefore(series, settings_.rules.For(series),
                                                             {kStart + (5000 - lateness) * 1h});
      const std::int64_t replayed = 5000 - (checkpoint ? checkpoint->state.points() : 0);
      EXPECT_LE(replayed, 3 * lateness + 2 * CheckpointTable::kPointsBetweenEarlier);
    }
  });
}

TEST_F(ArrivalTest, ARunFromNextYearIsRefused) {
  const Receipt receipt = Take({RunAt(9000, 100)}, Batch::Mode::kKeepGood, Origin::kSubmitted);
  EXPECT_THAT(receipt.refusals.at(0).problem.cause, HasSubstr("in the future"));
  EXPECT_THAT(Exported(), IsEmpty());
}

TEST_F(ArrivalTest, ARunFromAFewHoursAheadGetsItsTimeOfArrivalOnce) {
  EXPECT_EQ(Take({RunAt(9, 100)}, Batch::Mode::kKeepGood, Origin::kSubmitted).redated, 1);
  clock_.Advance(10h);
  EXPECT_EQ(Take({RunAt(9, 100)}, Batch::Mode::kKeepGood, Origin::kSubmitted).repeats, 1);
  ASSERT_THAT(Exported(), SizeIs(1));
  EXPECT_EQ(Exported()[0].time, kStart);
}

// The rig's agent does not say what its clock reads, so its times are stored as they come.
TEST_F(ArrivalTest, AStoredRunFromNextYearIsRepairedByTheNextFreshResult) {
  Submit(Runs(30, 100));
  Take({RunAt(9000, 100)});
  for (const Measurement& run : Runs(4, 110)) Submit({run});
  EXPECT_THAT(Messages(), ElementsAre(StartsWith("ALERT #1")));
  EXPECT_EQ(queries_->ListActions(0).at(0).kind, ActionKind::kRedate);
}

TEST_F(ArrivalTest, ManyStoredRunsFromTheFutureAreRepairedOnRequest) {
  Submit(Runs(30, 100));
  hour_ = 9000;
  Take(Runs(20, 100));
  hour_ = 30;
  Submit(Runs(5, 110));
  EXPECT_EQ(Act({.kind = ActionKind::kRedate}).affected, 20);
  EXPECT_THAT(Exported(), SizeIs(55));
  EXPECT_EQ(Since(OpenIncidents().at(0)), kStart + 30h);
  EXPECT_THAT(ErrorOf([&] { Act({.kind = ActionKind::kRedate}); }), HasSubstr("no run there"));
}

}  // namespace
}  // namespace benchwatch::daemon::arrival_test
