#include "core/analysis/detection/series_state.h"

#include "tests/support/helpers.h"

namespace benchwatch::series_state_test {
namespace {

class SeriesStateTest : public testing::Test {
 protected:
  void Runs(int count, double level, Outcome outcome = Outcome::kOk) {
    for (int i = 0; i < count; ++i, ++next_) {
      const double wobble = 1 + static_cast<double>(next_ * 7 % 5 - 2) / 2000;
      watch_.Add({{kStart + std::chrono::hours(next_), next_}, outcome, {.median = level * wobble}},
                 [](RunPlace /*last*/, int most) { return std::vector<PlacedRun>(most); });
    }
  }
  [[nodiscard]] bool Regressed() const { return watch_.levels().regression().has_value(); }

  SeriesState watch_{Better::kLower, {}};
  std::int64_t next_ = 0;
};

TEST_F(SeriesStateTest, HasABaselineAfterTenRuns) {
  Runs(9, 100);
  EXPECT_EQ(watch_.levels().standing().baseline, std::nullopt);
  EXPECT_EQ(watch_.levels().standing().runs_needed, 1);
  Runs(1, 100);
  EXPECT_NEAR(*watch_.levels().standing().baseline, 100, 0.1);
}

TEST_F(SeriesStateTest, ARegressionNeverBecomesTheBaseline) {
  Runs(20, 100);
  Runs(500, 110);
  EXPECT_TRUE(Regressed());
  EXPECT_NEAR(*watch_.levels().standing().baseline, 100, 0.1);
  EXPECT_NEAR(*watch_.levels().standing().level, 110, 0.1);
}

TEST_F(SeriesStateTest, RecoversOnlyWhenBackAtTheBaseline) {
  Runs(20, 100);
  Runs(10, 150);
  Runs(10, 110);
  EXPECT_TRUE(Regressed());
  Runs(3, 100);
  EXPECT_FALSE(Regressed());
}

TEST_F(SeriesStateTest, ReturningFromAShortImprovementIsNoRegression) {
  Runs(40, 100);
  Runs(10, 90);
  Runs(10, 100);
  EXPECT_FALSE(Regressed());
}

TEST_F(SeriesStateTest, LosingALastingImprovementIsARegression) {
  Runs(40, 100);
  Runs(40, 90);
  Runs(3, 100);
  ASSERT_TRUE(Regressed());
  EXPECT_NEAR(watch_.levels().regression()->expected, 90, 0.1);
}

TEST_F(SeriesStateTest, OnlyOkRunsEnterTheStatistics) {
  Runs(20, 100);
  Runs(10, 500, Outcome::kDisturbed);
  EXPECT_EQ(watch_.levels().standing().runs, 20);
  EXPECT_FALSE(watch_.HasProblem());
}

TEST_F(SeriesStateTest, OneWrongAnswerIsTroubleUntilThreeRightOnes) {
  Runs(1, 100, Outcome::kWrong);
  Runs(2, 100);
  EXPECT_TRUE(watch_.outcomes().wrong_answers());
  Runs(1, 100);
  EXPECT_FALSE(watch_.outcomes().wrong_answers());
}

TEST_F(SeriesStateTest, ItTakesThreeFailuresInARowToBeFailing) {
  Runs(2, 0, Outcome::kFailed);
  Runs(1, 100);
  Runs(2, 0, Outcome::kTimeout);
  EXPECT_FALSE(watch_.outcomes().failures());
  Runs(1, 0, Outcome::kFailed);
  ASSERT_TRUE(watch_.outcomes().failures());
  EXPECT_EQ(watch_.outcomes().failures()->first_bad.time, kStart + 3h);
}

TEST_F(SeriesStateTest, ACheckpointFitsOnlyItsOwnSettings) {
  Runs(20, 100);
  const std::string checkpoint = watch_.Checkpoint();
  EXPECT_EQ(SeriesState::Restore(checkpoint, Better::kLower, {})->levels().standing(),
            watch_.levels().standing());
  EXPECT_FALSE(SeriesState::Restore(checkpoint, Better::kHigher, {}));
  EXPECT_FALSE(SeriesState::Restore(checkpoint, Better::kLower, {.min_change_percent = 5}));
  EXPECT_FALSE(SeriesState::Restore(checkpoint.substr(1), Better::kLower, {}));
}

}  // namespace
}  // namespace benchwatch::series_state_test
