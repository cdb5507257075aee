#include "daemon/ingest/retention.h"

#include <sstream>

#include "tests/daemon/rig.h"

namespace benchwatch::daemon::retention_test {
namespace {

class RetentionTest : public DaemonRig {
 protected:
  std::vector<std::size_t> SampleCounts() {
    std::vector<std::size_t> counts;
    for (const Measurement& run : Exported()) counts.push_back(run.samples.size());
    return counts;
  }

  std::ostringstream logged_;
  Log log_{logged_};
};

TEST_F(RetentionTest, SamplesGoNinetyDaysAfterTheyCameAndSummariesStay) {
  Trimmer trimmer(*writer_, {}, log_);
  Take({RunAt(-100'000, 100)});  // Old when it comes.
  EXPECT_FALSE(trimmer.Step(std::chrono::days(60)));
  Take({RunAt(1, 101)});
  clock_.Advance(std::chrono::days(400));  // A clock that jumps makes nothing old.
  EXPECT_FALSE(trimmer.Step(std::chrono::days(29)));
  const SeriesHistory before = History();

  EXPECT_TRUE(trimmer.Step(std::chrono::days(1)));
  EXPECT_THAT(SampleCounts(), ElementsAre(1, 5));
  EXPECT_EQ(History(), before);
  EXPECT_THAT(Exported()[0].samples, ElementsAre(100));
  EXPECT_EQ(Exported()[0].detail, "the median of 5 samples, which have been trimmed");
  EXPECT_EQ(Take({RunAt(-100'000, 100)}).repeats, 1);
}

TEST_F(RetentionTest, TheSizeCapTrimsTheOldestInStepsAndSaysWhenItCannot) {
  // Each import comes an hour after the one before, and has a third of the samples.
  for (int part = 0; part < 3; ++part) {
    Trimmer(*writer_, {.most_bytes = 1U << 30U}, log_).Step(1h);
    std::vector<Measurement> runs = Runs(2000, 100);
    for (Measurement& run : runs) run.samples.resize(60, 100);
    Import(runs);
  }
  std::uint64_t used = 0;
  readers_->Read([&used](Store& store) { used = store.connection().UsedBytes(); });
  Trimmer roomy(*writer_, {.most_bytes = used - (1U << 19U)}, log_);
  while (roomy.Step(0s)) {
  }
  const std::vector<std::size_t> counts = SampleCounts();
  EXPECT_TRUE(std::ranges::is_sorted(counts));
  EXPECT_EQ(std::ranges::count(counts, 60), 4000);
  EXPECT_EQ(roomy.problem(), "");

  Trimmer tight(*writer_, {.most_bytes = 1024}, log_);
  while (tight.Step(0s)) {
  }
  EXPECT_THAT(Exported(), SizeIs(6000));
  EXPECT_THAT(tight.problem(), HasSubstr("summaries alone are over the size cap of 1K"));
}

TEST_F(RetentionTest, TheSizeCapKeepsTheLatestOfSamplesThatCameAtOnce) {
  std::vector<Measurement> runs = Runs(4000, 100);
  for (Measurement& run : runs) run.samples.resize(60, 100);
  Import(runs);
  std::uint64_t used = 0;
  readers_->Read([&used](Store& store) { used = store.connection().UsedBytes(); });
  Trimmer trimmer(*writer_, {.most_bytes = used - (1U << 18U)}, log_);
  ASSERT_TRUE(Eventually([&] {
    trimmer.Step(0s);
    std::uint64_t left = 0;
    readers_->Read([&left](Store& store) { left = store.connection().UsedBytes(); });
    return left <= used - (1U << 18U);
  }));
  const std::vector<std::size_t> counts = SampleCounts();
  EXPECT_TRUE(std::ranges::is_sorted(counts));
  EXPECT_THAT(std::ranges::count(counts, 60), AllOf(testing::Ge(2000), testing::Le(3000)));
}

TEST_F(RetentionTest, ARegressionIsStillFoundAndExplainedAgainstTrimmedRuns) {
  Take(Runs(20, 100));
  EXPECT_TRUE(Trimmer(*writer_, {}, log_).Step(std::chrono::days(91)));
  Restart();
  Take(Runs(4, 110));
  EXPECT_THAT(Messages(), ElementsAre(HasSubstr("10% slower")));
}

}  // namespace
}  // namespace benchwatch::daemon::retention_test
