// Checks that test only a part of a device, and checks whose fault is no wrong answer.

#include "tests/daemon/rig.h"

namespace benchwatch::daemon::coverage_test {
namespace {

class PartialCheckTest : public DaemonRig {
 protected:
  void Check(int count, Outcome outcome, const NumberMap& telemetry) {
    std::vector<Measurement> runs = Runs(count, 100);
    for (Measurement& run : runs) {
      run.key.benchmark = telemetry.contains("units") ? "units" : "memory";
      run.key.params = {{"method", "1"}};
      run.outcome = outcome;
      run.detail = outcome == Outcome::kWrong ? "what the check found" : "";
      run.telemetry = telemetry;
    }
    Take(runs);
  }

  static NumberMap Memory(double percent) { return {{"card_coverage_percent", percent}}; }
  static NumberMap Units(double reached) { return {{"units", 304}, {"units_reached", reached}}; }
};

TEST_F(PartialCheckTest, RunsOverHalfOfTheMemoryDoNotClearAFaultThatAWholeRunFound) {
  Check(1, Outcome::kWrong, Memory(99));
  Check(5, Outcome::kOk, Memory(46));
  ASSERT_THAT(OpenIncidents(), SizeIs(1));
  EXPECT_FALSE(OpenIncidents()[0].findings.at(0).recovering);
  EXPECT_THAT(OpenIncidents()[0].findings.at(0).detail,
              AllOf(StartsWith("what the check found\n"), HasSubstr("at least 89.1% of it")));

  // The whole runs need not follow each other, and may find a little less memory free.
  for (int whole_runs = 0; whole_runs < 3; ++whole_runs) {
    EXPECT_THAT(OpenIncidents(), SizeIs(1));
    Check(1, Outcome::kOk, Memory(95));
    Restart();
    Check(1, Outcome::kOk, Memory(46));
  }
  EXPECT_THAT(OpenIncidents(), IsEmpty());
}

TEST_F(PartialCheckTest, TheWidestWrongRunCountsInWhateverOrderTheRunsArrive) {
  hour_ = 2;
  Check(4, Outcome::kOk, Memory(46));
  hour_ = 1;
  Check(1, Outcome::kWrong, Memory(99));
  hour_ = 0;
  Check(1, Outcome::kWrong, Memory(46));
  ASSERT_THAT(OpenIncidents(), SizeIs(1));
  EXPECT_THAT(OpenIncidents()[0].findings.at(0).detail, HasSubstr("at least 89.1% of it"));
}

TEST_F(PartialCheckTest, RunsOverAsMuchMemoryAsTheWrongOneClearIt) {
  Check(1, Outcome::kWrong, Memory(46));
  Check(3, Outcome::kOk, Memory(45));
  EXPECT_THAT(Incidents(), SizeIs(1));
  EXPECT_THAT(OpenIncidents(), IsEmpty());
}

TEST_F(PartialCheckTest, RunsThatMissOneUnitDoNotClearAFaultyUnit) {
  Check(1, Outcome::kWrong, Units(304));
  Check(3, Outcome::kOk, Units(303));
  EXPECT_THAT(OpenIncidents(), SizeIs(1));
  Check(3, Outcome::kOk, Units(304));
  EXPECT_THAT(OpenIncidents(), IsEmpty());
}

TEST_F(PartialCheckTest, AFaultThatMayBeNoWrongAnswerIsNotCalledOne) {
  Check(1, Outcome::kWrong, Units(304));
  EXPECT_THAT(Messages(), ElementsAre(AllOf(HasSubstr("GPU-1: units found a faulty unit\n"),
                                            testing::Not(HasSubstr("wrong")))));
  EXPECT_EQ(KindName(OpenIncidents().at(0)), "faulty unit");
}

}  // namespace
}  // namespace benchwatch::daemon::coverage_test
