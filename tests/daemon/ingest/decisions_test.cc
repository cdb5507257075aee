#include "tests/daemon/rig.h"

namespace benchwatch::daemon::decisions_test {
namespace {

class DecisionsTest : public DaemonRig {
 protected:
  DecisionsTest() { Take(Runs(30, 100)); }

  std::string Refusal(const Action& action) {
    return ErrorOf([&] { Act(action); });
  }
};

TEST_F(DecisionsTest, AcceptingMakesTheLevelTheBaselineForGood) {
  Take(Runs(5, 110));
  Act({.kind = ActionKind::kAccept, .why = "bounds checks", .incident = 1});
  EXPECT_THAT(Messages(),
              ElementsAre(StartsWith("ALERT #1"), HasSubstr("\naccepted by admin: bounds checks")));

  Take({RunAt(-1, 100)});  // The series is judged again.
  Restart();
  Take(Runs(40, 110));
  EXPECT_NEAR(*History().standing.baseline, 110, 0.1);
  EXPECT_THAT(Messages(), IsEmpty());
  Take(Runs(3, 115));
  EXPECT_THAT(Messages(), ElementsAre(StartsWith("ALERT #2 rig-07 GPU-1: gemm is 4.5% slower")));
  EXPECT_EQ(Refusal({.kind = ActionKind::kAccept, .incident = 1}),
            "incident #1 is resolved already");
}

TEST_F(DecisionsTest, AcceptingAWrongAnswerLeavesARegressionOpen) {
  std::vector<Measurement> runs = Runs(6, 110);
  runs.back().outcome = Outcome::kWrong;
  Take(runs);
  Act({.kind = ActionKind::kAccept, .incident = 2});
  Take(Runs(1, 110));
  ASSERT_THAT(Incidents(), SizeIs(2));
  EXPECT_TRUE(Incidents()[0].resolved);
  EXPECT_FALSE(Incidents()[1].resolved);
}

TEST_F(DecisionsTest, AnAcknowledgementIsKeptWithWhoAndWhy) {
  Take(Runs(3, 110));
  const Action done = Act({.kind = ActionKind::kAcknowledge, .why = "on it", .incident = 1});
  EXPECT_THAT(Incidents().at(0).actions, ElementsAre(done));
  EXPECT_THAT(queries_->ListActions(0), ElementsAre(done));
  EXPECT_THAT(Refusal({.incident = 9}), StartsWith("there is no incident #9"));
}

TEST_F(DecisionsTest, AMutedIncidentIsAnnouncedIfItOutlastsTheMute) {
  Act({.kind = ActionKind::kMute, .pattern = {.host = "rig-*"}, .expires = kStart + 10min});
  Take(Runs(3, 110));
  Wait(9min);
  EXPECT_FALSE(Incidents().at(0).announced);
  EXPECT_THAT(Messages(), IsEmpty());
  Wait(2min);
  EXPECT_THAT(Messages(), ElementsAre(StartsWith("ALERT #1")));
}

TEST_F(DecisionsTest, WhatComesAndGoesWithinAMuteIsNeverHeardOf) {
  const Action mute = Act({.kind = ActionKind::kMute, .expires = kStart + 1h});
  Take(Runs(10, 110));
  Take(Runs(10, 100));
  Act({.kind = ActionKind::kUnmute, .undoes = mute.id});
  EXPECT_THAT(Messages(), IsEmpty());
  EXPECT_THAT(queries_->GetStatus({}, 0).mutes, IsEmpty());
}

TEST_F(DecisionsTest, AMuteCoversOnlyItsPattern) {
  const Action mute = Act({.kind = ActionKind::kMute,
                           .pattern = {.host = "rig-07", .benchmark = "copy"},
                           .expires = kStart + 1h});
  EXPECT_EQ(mute.affected, 0);
  Take(Runs(3, 110));
  EXPECT_THAT(Messages(), SizeIs(1));
}

TEST_F(DecisionsTest, AnExcludedRunCountsForNothingUntilItIsIncludedAgain) {
  std::vector<Measurement> runs = Runs(3, 110);
  for (Measurement& run : runs) run.run = "nightly-9";
  Take(runs);
  Action action{.kind = ActionKind::kExclude, .filter = {.host = "rig-07"}, .run = "nightly-9"};
  EXPECT_EQ(Act(action).affected, 3);
  EXPECT_TRUE(Incidents().at(0).resolved);
  EXPECT_THAT(History().changes, IsEmpty());
  EXPECT_THAT(Exported(), SizeIs(33));
  EXPECT_THAT(Refusal(action), HasSubstr("not yet excluded"));

  action.kind = ActionKind::kInclude;
  Act(action);
  EXPECT_FALSE(Incidents().at(0).resolved);
}

TEST_F(DecisionsTest, RetiringAHostClosesItsIncidentsAndKeepsItsHistory) {
  RecordHeartbeat("rig-07", {});
  Take(Runs(3, 110));
  Act({.kind = ActionKind::kRetire, .filter = {.host = "rig-07"}});
  Wait(20min);

  const Status status = queries_->GetStatus({}, 0);
  EXPECT_THAT(status.hosts, IsEmpty());
  EXPECT_THAT(status.open_incidents, IsEmpty());
  EXPECT_EQ(status.latest.matching, 0);
  EXPECT_THAT(History().runs, SizeIs(33));
  Take(Runs(1, 100));
  EXPECT_EQ(queries_->GetStatus({}, 0).latest.matching, 1);
}

TEST_F(DecisionsTest, AnExcludedRunIsNotTheLatestInStatus) {
  std::vector<Measurement> runs = Runs(1, 900);
  runs[0].run = "during-backup";
  Take(runs);
  Act({.kind = ActionKind::kExclude, .filter = {.host = "rig-07"}, .run = "during-backup"});
  EXPECT_EQ(queries_->GetStatus({}, 0).latest.series.at(0).runs.at(0).id, "run-29");
}

TEST_F(DecisionsTest, ARefusedDecisionLeavesTheSeriesAsTheyWere) {
  Take(Runs(2, 110));
  EXPECT_THAT(Refusal({.kind = ActionKind::kAcknowledge, .incident = 99}), Not(IsEmpty()));
  Take(Runs(1, 110));
  EXPECT_THAT(Messages(), ElementsAre(StartsWith("ALERT #1")));
}

}  // namespace
}  // namespace benchwatch::daemon::decisions_test
