#include "core/analysis/detection/detector.h"

#include <map>
#include <random>

#include "core/analysis/statistics.h"
#include "core/import/result_file.h"
#include "tests/support/helpers.h"

namespace benchwatch::detector_test {
namespace {

// `scatter` is that of each run's samples; without one, a run is a single figure.
std::vector<Shift> Detect(const std::vector<double>& values, Better better = Better::kLower,
                          DetectorSettings settings = {}, std::optional<double> scatter = {}) {
  Detector detector(better, settings);
  std::vector<Shift> shifts;
  for (const double value : values) {
    if (const auto shift = detector.Add(value, scatter).shift) shifts.push_back(*shift);
  }
  return shifts;
}

std::vector<double> Normal(std::size_t runs, double percent, unsigned seed = 1) {
  std::mt19937 generator(seed);
  std::normal_distribution<double> around_100(100, percent);
  std::vector<double> values(runs);
  for (double& value : values) value = around_100(generator);
  return values;
}

std::vector<double> Scaled(std::vector<double> values, std::size_t from, double factor) {
  for (std::size_t run = from; run < values.size(); ++run) values[run] *= factor;
  return values;
}

TEST(Statistics, TheTTestMatchesItsClosedFormForTwoDegreesOfFreedom) {
  // Here t = 2 sqrt(2), and p = 1 - t / sqrt(2 + t^2).
  const MeanComparison test = CompareMeans(std::vector{1.0, 3.0}, std::vector{5.0, 7.0});
  EXPECT_NEAR(test.p_value, 1 - std::sqrt(0.8), 1e-12);
  EXPECT_NEAR(test.margin, 4.302652730 * std::sqrt(2), 1e-8);
  EXPECT_EQ(QuartilesOf(std::vector{4.0, 1.0, 3.0, 2.0}), (Quartiles{1.75, 2.5, 3.25}));
}

TEST(Statistics, MoodsTestMatchesSciPy) {
  const std::vector<double> a{10, 14, 14, 18, 20, 22, 24, 25, 31, 31, 32, 39, 43, 43, 48, 49};
  const std::vector<double> b{28, 30, 31, 33, 34, 35, 36, 40, 44, 55, 57, 61, 91, 92, 99};
  EXPECT_NEAR(MoodMedianPValue(a, b), 0.10688976489998428, 1e-12);
  EXPECT_TRUE(std::isnan(MoodMedianPValue(std::vector{1.0}, std::vector{1.0})));
}

TEST(Detector, SeesAOnePercentLossInThreeRunsOfGatedNoise) {
  const auto changes = Detect(Scaled(Normal(120, 0.1), 80, 1.01));
  ASSERT_THAT(changes, SizeIs(1));
  const Shift& change = changes.front();
  EXPECT_EQ(change.index, 80);
  EXPECT_EQ(change.detected_at, 82);
  EXPECT_TRUE(change.regression);
  EXPECT_NEAR(*PercentChange(change.before, change.after), 1, 0.2);
  EXPECT_LT(change.after_low, change.after);
  EXPECT_GT(change.after_high, change.after);
  EXPECT_LT(change.p_value, 1e-9);
}

TEST(Detector, StaysQuietThroughLongNormalNoise) {
  for (unsigned seed = 1; seed <= 20; ++seed) EXPECT_THAT(Detect(Normal(1000, 2, seed)), IsEmpty());
}

TEST(Detector, IgnoresOneOrTwoOutliers) {
  std::vector<double> values = Normal(100, 0.1);
  values[40] = 1000;
  values[60] = values[61] = 150;
  EXPECT_THAT(Detect(values), IsEmpty());
}

TEST(Detector, TakesNoiseWithTwoLevelsForNoise) {
  std::vector<double> values = Normal(1000, 0.1);
  for (std::size_t run = 0; run < values.size(); ++run)
    values[run] *= run % 11 < 4 && run % 33 != 1 ? 1.3 : 1;
  EXPECT_THAT(Detect(values), IsEmpty());
}

TEST(Detector, NeedsMoreRunsForAStepNearTheNoise) {
  const auto changes = Detect(Scaled(Normal(140, 1), 80, 1.04));
  ASSERT_THAT(changes, SizeIs(1));
  EXPECT_NEAR(static_cast<double>(changes.front().index), 80, 1);
  EXPECT_GT(changes.front().detected_at, 82);
}

TEST(Detector, SeesASecondStepSoonAfterTheFirst) {
  const auto changes = Detect(Scaled(Scaled(Normal(80, 0.1), 40, 1.05), 44, 1.05));
  ASSERT_THAT(changes, SizeIs(2));
  EXPECT_EQ(changes.back().index, 44);
}

TEST(Detector, SeesAGrossChangeWhileStillLearning) {
  EXPECT_THAT(Detect(Scaled(Normal(9, 0.5), 6, 3)), SizeIs(1));
}

TEST(Detector, SeesADriftBeforeItReachesTwoPercent) {
  std::vector<double> values = Normal(150, 0.1);
  for (int run = 50; run < 150; ++run) values[run] *= 1 + 0.0002 * (run - 50);
  const auto changes = Detect(values);
  ASSERT_THAT(changes, Not(IsEmpty()));
  EXPECT_TRUE(changes.front().regression);
  EXPECT_GT(changes.front().detected_at, 75);
}

TEST(Detector, TakesThreeSingleFiguresForABurstUnlessTheSeriesIsSteady) {
  const auto values = Scaled(Scaled(Normal(100, 1), 60, 1.2), 64, 1 / 1.2);
  EXPECT_THAT(Detect(values), IsEmpty());
  EXPECT_THAT(Detect(values, Better::kLower, {}, /*scatter=*/30), IsEmpty());
  EXPECT_THAT(Detect(values, Better::kLower, {}, /*scatter=*/1), SizeIs(1));
}

TEST(Detector, WithdrawsAStepThatDoesNotLast) {
  Detector detector(Better::kLower, {});
  int withdrawn = 0;
  for (const double value : Scaled(Scaled(Normal(100, 0.1), 60, 1.2), 64, 1 / 1.2)) {
    withdrawn += detector.Add(value).withdrawn ? 1 : 0;
  }
  EXPECT_EQ(withdrawn, 1);
  EXPECT_EQ(detector.runs_at_level(), 100);
}

TEST(Detector, KnowsWhichWayIsWorse) {
  const auto lower = Scaled(Normal(40, 0.1), 30, 0.9);
  EXPECT_FALSE(Detect(lower, Better::kLower).at(0).regression);
  EXPECT_TRUE(Detect(lower, Better::kHigher).at(0).regression);
}

TEST(Detector, ReportsNothingBelowTheSmallestChangeAskedFor) {
  const auto values = Scaled(std::vector<double>(60, 100), 30, 1.03);
  EXPECT_THAT(Detect(values, Better::kLower, {.min_change_percent = 5}), IsEmpty());
  EXPECT_THAT(Detect(values, Better::kLower, {.min_change_percent = 2}), SizeIs(1));
}

TEST(Detector, CopesWithConstantsZerosAndNegatives) {
  std::vector<double> values(30, 0);
  values.resize(60, 5);
  values.resize(90, -1e100);
  const auto changes = Detect(values);
  ASSERT_THAT(changes, SizeIs(2));
  EXPECT_EQ(PercentChange(changes[0].before, changes[0].after), std::nullopt);
  EXPECT_EQ(changes[0].p_value, 0);
  EXPECT_EQ(changes[1].index, 60);
}

TEST(Detector, OnARealGpuIsQuietAndSeesOnePercentInThreeRuns) {
  const auto file = RecordedFile("gpu/gated-quiet.jsonl");
  if (!file) GTEST_SKIP() << "BENCHWATCH_TEST_DATA is not set";
  std::map<std::string, std::vector<double>> medians;
  for (const auto& [run, place] : ReadResultFile(*file)) {
    medians[run.key.benchmark].push_back(Median(run.samples));
  }
  EXPECT_THAT(Detect(medians.at("gemm-bf16-1024")), IsEmpty());
  for (const char* name : {"d2d-512MiB", "kernel-copy-512MiB", "gemm-f32-4096", "gemm-bf16-8192"}) {
    for (const int start : {40, 70, 100, 130, 160}) {
      const auto changes = Detect(Scaled(medians.at(name), start, 1.01));
      ASSERT_THAT(changes, SizeIs(1)) << name << " from " << start;
      EXPECT_EQ(changes.front().detected_at, start + 2) << name;
    }
  }
}

}  // namespace
}  // namespace benchwatch::detector_test
