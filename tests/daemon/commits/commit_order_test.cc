// Series whose results have commits: their order, who is told, and what is blamed.

#include <algorithm>
#include <functional>
#include <string>
#include <vector>

#include "core/base/collect.h"
#include "core/model/commits/commit_range.h"
#include "core/model/diagnosis.h"
#include "core/report/terminal.h"
#include "tests/daemon/commits/commit_line.h"
#include "tests/daemon/rig.h"

namespace benchwatch::daemon::commit_order_test {
namespace {

class CommitOrderTest : public DaemonRig {
 protected:
  // Submits one run at a time, each an hour after the one before.
  void Measure(int position, double level, int times = 1) {
    for (int i = 0; i < times; ++i, ++hour_) {
      Measurement run = line_.RunOf(position, hour_, level + hour_ % 3 * 0.05);
      edit_(run);
      ASSERT_EQ(Submit({run}).stored, 1);
    }
  }
  void MeasureEach(int first, int last, double level) {
    for (int position = first; position <= last; ++position) Measure(position, level);
  }

  std::vector<std::int64_t> Positions() {
    return Collect(History().runs,
                   [](const RunSummary& run) { return run.commit_facts->position; });
  }
  RunSummary Latest() { return queries_->GetStatus({}, 0).latest.series.at(0).runs.at(0); }
  Finding OpenFinding() { return OpenIncidents().at(0).findings.at(0); }
  Diagnosis OpenDiagnosis() { return Diagnose(OpenIncidents().at(0)); }

  CommitLine line_{60};
  std::function<void(Measurement&)> edit_ = [](Measurement& /*run*/) {};
};

TEST_F(CommitOrderTest, ABackfillLandsWhereItBelongsAndNarrowsTheBlameToOneCommit) {
  MeasureEach(7, 20, 100);
  MeasureEach(33, 36, 112);
  EXPECT_THAT(
      Messages(),
      ElementsAre(AllOf(StartsWith("ALERT #1"), HasSubstr("one of the 13 commits"),
                        HasSubstr("/compare/" + line_.HashAt(20) + "..." + line_.HashAt(33)))));
  const RunSummary head = Latest();

  MeasureEach(1, 6, 100);
  for (const int position : {26, 23, 24, 30}) Measure(position, position < 24 ? 100 : 112);
  EXPECT_TRUE(std::ranges::is_sorted(Positions()));
  EXPECT_THAT(Messages(), IsEmpty());
  EXPECT_EQ(Latest(), head);
  ASSERT_THAT(Incidents(), SizeIs(1));
  const CommitRange range = CommitRangeOf(OpenFinding()).value();
  EXPECT_EQ(range.first_bad.commit, line_.HashAt(24));
  EXPECT_EQ(range.unmeasured, 0);
  EXPECT_EQ(range.link, "https://forge.example/lab/kernels/commit/" + line_.HashAt(24));
  EXPECT_THAT(
      RenderHistory(History(), 100, 10),
      AllOf(HasSubstr("in the order of commits"), HasSubstr("ok, backfill"),
            HasSubstr("it began with commit " + ShortCommit(line_.HashAt(24)) + " \"change 24\"")));
}

TEST_F(CommitOrderTest, AMovedRunKeepsItsTimeAndIsStoredOnlyOnce) {
  Measure(9, 100);
  Measure(3, 100);
  const Measurement backfill = line_.RunOf(3, 1, 100.05);
  EXPECT_EQ(Submit({backfill}).repeats, 1);
  EXPECT_EQ(History().runs.at(0).measured, backfill.time);
  const std::vector<Measurement> since =
      queries_->Export({.since = backfill.time}, "").measurements;
  ASSERT_THAT(since, SizeIs(1));
  EXPECT_EQ(since[0].time, backfill.time);
  EXPECT_EQ(since[0].commit_facts, backfill.commit_facts);
  EXPECT_THAT(queries_->Export({.until = backfill.time}, "").measurements, SizeIs(1));
}

TEST_F(CommitOrderTest, RerunsOfOldCommitsNeitherOpenNorCloseAnIncidentWhateverTheyShow) {
  MeasureEach(1, 30, 100);
  Measure(29, 150, 12);
  EXPECT_THAT(Incidents(), IsEmpty());
  EXPECT_EQ(History().runs.at(29).placement, Placement::kSetAside);
  EXPECT_EQ(Latest().commit, line_.HashAt(30));

  MeasureEach(31, 34, 112);
  Restart();
  Measure(12, 100, 12);
  EXPECT_THAT(Messages(), ElementsAre(StartsWith("ALERT #1")));
  EXPECT_TRUE(History().standing.regressed);
  EXPECT_TRUE(std::ranges::is_sorted(Positions()));
}

TEST_F(CommitOrderTest, WhatABackfillRevealsIsAnnouncedOnlyOnceTheHeadShowsIt) {
  MeasureEach(21, 26, 112);
  MeasureEach(1, 20, 100);
  EXPECT_THAT(Messages(), IsEmpty());
  Measure(26, 112);
  EXPECT_THAT(Messages(), ElementsAre(AllOf(StartsWith("ALERT"), HasSubstr("\"change 21\""))));
}

TEST_F(CommitOrderTest, AnAgentThatCatchesUpIsNotSaidToHaveFailedToMakeExtraRuns) {
  settings_.confirm = true;
  processor_->SetSettings(settings_);
  const auto take = [this](int position, double level) {
    Measurement run = line_.RunOf(position, hour_, level + hour_ % 3 * 0.05);
    ++hour_;
    run.job = "kernels";
    Take({run});
  };
  for (int position = 1; position <= 20; ++position) take(position, 100);
  for (const int position : {25, 24, 23, 22, 21, 25}) take(position, 112);
  EXPECT_THAT(Messages(), IsEmpty());
  EXPECT_THAT(orders_["rig-07"].extra_runs, SizeIs(1));
}

TEST_F(CommitOrderTest, ABackfillWithinImportedHistoryLeavesItAccepted) {
  std::vector<Measurement> history;
  for (int position = 10; position <= 40; ++position, ++hour_) {
    history.push_back(line_.RunOf(position, hour_, position < 30 ? 100 : 112));
  }
  Import(history);
  Measure(5, 100);
  MeasureEach(41, 44, 112);
  EXPECT_THAT(Incidents(), IsEmpty());
}

TEST_F(CommitOrderTest, AnAcceptedLevelStaysAcceptedThroughABackfill) {
  MeasureEach(5, 20, 100);
  MeasureEach(30, 34, 112);
  Act({.kind = ActionKind::kAccept, .incident = 1});
  MeasureEach(21, 29, 112);
  MeasureEach(35, 38, 112);
  EXPECT_THAT(OpenIncidents(), IsEmpty());
}

TEST_F(CommitOrderTest, AForcePushLosesNothingAndItsHeadIsJudged) {
  MeasureEach(1, 20, 100);
  MeasureEach(21, 28, 112);
  const Measurement abandoned = line_.RunOf(28, 100, 112);
  line_.Drop(40);
  for (int i = 0; i < 3; ++i) line_.Add(clock_.Now());
  Measure(23, 100, 4);
  EXPECT_THAT(Messages(), ElementsAre(StartsWith("ALERT"), StartsWith("RESOLVED")));

  Measure(21, 100);
  Submit({abandoned});
  EXPECT_THAT(Exported(), SizeIs(34));
  EXPECT_EQ(Latest().commit, line_.HashAt(23));
  const std::vector<std::int64_t> positions = Positions();
  EXPECT_THAT(std::vector(positions.end() - 8, positions.end()),
              ElementsAre(27, 28, 28, 21, 23, 23, 23, 23));
  EXPECT_THAT(Messages(), IsEmpty());
}

TEST_F(CommitOrderTest, AfterARebaseThatKeepsALossItsIncidentNamesTheNewCommitsAndNoRelapse) {
  MeasureEach(1, 20, 100);
  MeasureEach(21, 28, 112);
  // The loss is now at position 31, after ten good commits of the branch that it was rebased on.
  line_.Drop(40);
  for (int i = 0; i < 16; ++i) line_.Add(clock_.Now());
  Measure(36, 112);
  CommitRange range = CommitRangeOf(OpenFinding()).value();
  EXPECT_EQ(range.last_good.commit, line_.HashAt(20));
  EXPECT_EQ(range.first_bad.commit, line_.HashAt(36));

  MeasureEach(21, 30, 100);
  MeasureEach(31, 35, 112);
  Measure(36, 112);
  range = CommitRangeOf(OpenFinding()).value();
  EXPECT_EQ(range.first_bad.commit, line_.HashAt(31));
  EXPECT_EQ(range.unmeasured, 0);
  EXPECT_EQ(OpenFinding().differences.at(0).after, line_.HashAt(31));
  EXPECT_EQ(OpenFinding().relapses, 0);
  EXPECT_FALSE(OpenFinding().ended);
  EXPECT_THAT(Messages(), ElementsAre(StartsWith("ALERT #1")));
}

// The rig's agent does not say what its clock reads, so its times are stored as they come.
TEST_F(CommitOrderTest, ABackfillFromTheFutureIsRedatedAlthoughItsPlaceIsInThePast) {
  MeasureEach(5, 9, 100);
  Take({line_.RunOf(3, 9000, 100)});
  EXPECT_EQ(Act({.kind = ActionKind::kRedate}).affected, 1);
  EXPECT_THAT(Positions(), ElementsAre(3, 5, 6, 7, 8, 9));

  Take({line_.RunOf(2, 9001, 100)});
  Measure(10, 100);
  EXPECT_THAT(Positions(), ElementsAre(2, 3, 5, 6, 7, 8, 9, 10));
  for (const Measurement& run : Exported()) EXPECT_LT(run.time.value(), kStart + 100h);
}

TEST_F(CommitOrderTest, AnOldCommitBecomesTheHeadIfItIsTheTipOrIsAloneMeasuredForADay) {
  MeasureEach(1, 20, 100);
  Measure(15, 100, 24);
  EXPECT_EQ(Latest().commit, line_.HashAt(20));
  Measure(15, 100);
  EXPECT_EQ(Latest().commit, line_.HashAt(15));

  edit_ = [](Measurement& run) { run.commit_facts->tip = false; };
  Measure(12, 100, 30);
  EXPECT_EQ(Latest().commit, line_.HashAt(15));
  edit_ = [](Measurement& run) { run.commit_facts->tip = true; };
  Measure(10, 100);
  EXPECT_EQ(Latest().commit, line_.HashAt(10));
}

TEST_F(CommitOrderTest, AncestryCountsForMoreThanWrongDates) {
  edit_ = [](Measurement& run) {
    run.commit_facts->date = kStart - std::chrono::hours(run.commit_facts->position);
  };
  for (const int position : {8, 9, 3, 12, 10, 1}) Measure(position, 100);
  EXPECT_THAT(Positions(), ElementsAre(1, 3, 8, 9, 10, 12));
}

TEST_F(CommitOrderTest, ShallowClonesAreOrderedByDate) {
  edit_ = [](Measurement& run) { run.commit_facts = {.date = run.commit_facts->date}; };
  MeasureEach(7, 20, 100);
  MeasureEach(21, 26, 112);
  MeasureEach(1, 6, 100);
  EXPECT_THAT(Messages(), ElementsAre(StartsWith("ALERT")));
  EXPECT_EQ(History().runs.front().commit, line_.HashAt(1));
}

TEST_F(CommitOrderTest, ABackfillFindsItsPlaceAmongOlderResultsWithoutFacts) {
  line_ = CommitLine();
  edit_ = [](Measurement& run) { run.commit_facts.reset(); };
  for (int position = 1; position <= 10; ++position) {
    line_.Add(kStart + std::chrono::hours(hour_) - 1min);
    if (position != 4) Measure(position, 100);
  }
  edit_ = [](Measurement& run) { run.commit_facts->tip = false; };
  Measure(4, 100);
  Measure(7, 130, 4);
  EXPECT_EQ(History().runs.at(3).commit, line_.HashAt(4));
  EXPECT_EQ(Latest().commit, line_.HashAt(10));
  EXPECT_THAT(Incidents(), IsEmpty());
}

TEST_F(CommitOrderTest, ExcludingAStrayCommitGivesTheHeadBack) {
  MeasureEach(1, 10, 100);
  Measure(50, 100);
  Measure(11, 100);
  EXPECT_EQ(Latest().commit, line_.HashAt(50));
  Act({.kind = ActionKind::kExclude, .filter = {.id = 1}, .run = "run-10"});
  EXPECT_EQ(Latest().commit, line_.HashAt(11));
  EXPECT_EQ(Latest().placement, Placement::kInOrder);
}

TEST_F(CommitOrderTest, WithoutFactsOnlyARerunThatRepeatsAnOldLevelIsSetAside) {
  edit_ = [](Measurement& run) { run.commit_facts.reset(); };
  MeasureEach(1, 20, 100);
  Measure(21, 112, 4);
  Measure(22, 112);
  Measure(5, 100, 6);
  EXPECT_THAT(Messages(), ElementsAre(StartsWith("ALERT")));
  EXPECT_EQ(Latest().commit, line_.HashAt(22));

  // A return to the commit before the newest is a rollback.
  MeasureEach(23, 26, 100);
  Measure(27, 150, 4);
  Measure(26, 100, 40);
  EXPECT_THAT(OpenIncidents(), IsEmpty());
  EXPECT_EQ(History().standing.runs, 73);
}

TEST_F(CommitOrderTest, WithoutFactsARollbackToASlowCommitIsAnalysedFromItsTenthRun) {
  edit_ = [](Measurement& run) { run.commit_facts.reset(); };
  MeasureEach(1, 20, 150);
  MeasureEach(21, 60, 100);
  Measure(5, 150, 9);
  EXPECT_THAT(OpenIncidents(), IsEmpty());
  Measure(5, 150, 5);
  EXPECT_THAT(OpenIncidents(), SizeIs(1));
}

TEST_F(CommitOrderTest, WithoutFactsRunsAreSetAsideForADayAtMost) {
  edit_ = [](Measurement& run) { run.commit_facts.reset(); };
  MeasureEach(1, 10, 150);
  MeasureEach(11, 20, 100);
  Measure(5, 150);
  EXPECT_EQ(Latest().commit, line_.HashAt(20));
  hour_ += 24;
  Measure(6, 150);
  EXPECT_EQ(Latest().commit, line_.HashAt(6));
}

TEST_F(CommitOrderTest, AMachineThatSlowsDownUnderOneHeadIsNotBlamedOnTheCode) {
  MeasureEach(1, 15, 100);
  Measure(16, 100, 6);
  Measure(17, 100, 2);
  Measure(17, 112, 4);
  EXPECT_EQ(OpenDiagnosis().cause, Cause::kUnknown);
  EXPECT_FALSE(CommitRangeOf(OpenFinding()));
}

TEST_F(CommitOrderTest, UncommittedChangesAreNamed) {
  Measure(1, 100, 15);
  edit_ = [](Measurement& run) { run.commit_facts->dirty = true; };
  Measure(1, 112, 4);
  EXPECT_THAT(OpenDiagnosis().text,
              AllOf(StartsWith("likely the code"), HasSubstr("with uncommitted changes")));
}

TEST_F(CommitOrderTest, TheCodeIsClearedIfTheLastGoodCommitIsNowSlowToo) {
  MeasureEach(1, 20, 100);
  MeasureEach(21, 24, 112);
  Measure(20, 100, 2);
  EXPECT_EQ(OpenDiagnosis().cause, Cause::kCode);
  Measure(20, 112, 4);
  EXPECT_EQ(OpenDiagnosis().cause, Cause::kUnknown);
  EXPECT_THAT(OpenDiagnosis().text, HasSubstr("the last good one is now slow too"));
}

TEST_F(CommitOrderTest, OnlyTheSameCompiledProgramWithTheSameInputsClearsTheCode) {
  struct Case {
    TextMap good;
    TextMap bad;
    Cause cause;
  };
  for (const Case& one :
       std::vector<Case>{{{{"program_sha256", "a"}}, {{"program_sha256", "a"}}, Cause::kUnknown},
                         {{{"binary_sha", "a"}}, {{"binary_sha", "a"}}, Cause::kUnknown},
                         {{{"program_sha256", "a"}}, {{"program_sha256", "b"}}, Cause::kCode},
                         {{{"launcher_sha256", "a"}}, {{"launcher_sha256", "a"}}, Cause::kCode},
                         {{{"program_sha256", "a"}, {"inputs_sha256", "a"}},
                          {{"program_sha256", "a"}, {"inputs_sha256", "b"}},
                          Cause::kCode}}) {
    StartAfresh();
    edit_ = [&](Measurement& run) {
      run.environment = run.commit_facts->position <= 15 ? one.good : one.bad;
    };
    MeasureEach(1, 15, 100);
    MeasureEach(16, 19, 112);
    EXPECT_EQ(OpenDiagnosis().cause, one.cause) << OpenDiagnosis().text;
    EXPECT_EQ(CommitRangeOf(OpenFinding()).has_value(), one.cause == Cause::kCode);
  }
}

TEST_F(CommitOrderTest, ErrorCountsOfABackfillAreNoFault) {
  edit_ = [](Measurement& run) { run.telemetry["ecc_uncorrected"] = 0; };
  MeasureEach(1, 3, 100);
  Measure(9, 100);
  edit_ = [](Measurement& run) { run.telemetry["ecc_uncorrected"] = 2; };
  Measure(9, 100);
  const auto events = [this] { return queries_->GetHistory({.hardware = true}).events.size(); };
  const std::size_t before = events();
  EXPECT_GT(before, 0U);
  Measure(5, 100);
  Act({.kind = ActionKind::kExclude, .filter = {.id = 1}, .run = "run-1"});
  EXPECT_EQ(events(), before);
}

}  // namespace
}  // namespace benchwatch::daemon::commit_order_test
