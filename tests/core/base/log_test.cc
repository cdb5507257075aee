#include "core/base/log.h"

#include <sstream>

#include "core/base/text.h"
#include "tests/support/helpers.h"

namespace benchwatch::log_test {
namespace {

class LogTest : public testing::Test {
 protected:
  // The messages since the last call, without their times and levels.
  std::vector<std::string> Written() {
    std::vector<std::string> lines = Split(out_.str(), "\n");
    for (std::string& line : lines) line.erase(0, sizeof("2026-03-01T00:00:00Z warning"));
    out_.str("");
    return lines;
  }

  FakeClock clock_;
  std::ostringstream out_;
  Log log_{out_, clock_};
};

TEST_F(LogTest, LinesThatTakeTurnsAreFoldedAndCounted) {
  for (int run = 0; run < 100; ++run) {
    log_.Warn("a failed");
    log_.Warn("b failed");
  }
  log_.ReportDueCounts();
  EXPECT_THAT(Written(), SizeIs(6));

  clock_.Advance(1min);
  log_.ReportDueCounts();
  EXPECT_THAT(
      Written(),
      testing::UnorderedElementsAre(
          "left out 97 repeated lines; the last, at 2026-03-01 00:00:00 UTC, was: a failed",
          "left out 97 repeated lines; the last, at 2026-03-01 00:00:00 UTC, was: b failed"));
}

TEST_F(LogTest, ADayOfOneWarningTakesAFewLinesThatAccountForEveryOne) {
  constexpr int kWarnings = 24 * 60 * 6;
  for (int i = 0; i < kWarnings; ++i, clock_.Advance(10s)) {
    log_.Warn("the disk is full");
    log_.ReportDueCounts();
  }
  log_.ReportAllCounts();
  const std::vector<std::string> lines = Written();
  std::int64_t accounted = 0;
  for (const std::string& line : lines) accounted += ParseInteger(Split(line, " ")[2]).value_or(1);
  EXPECT_EQ(accounted, kWarnings);
  EXPECT_LE(lines.size(), 35U);
}

TEST_F(LogTest, WarningsThatDifferOnlyInNumbersAreFoldedButHostsAreKeptApart) {
  for (int i = 0; i < 50; ++i) log_.Warn("dropped result ab" + std::to_string(i) + "f (1.5 s)");
  EXPECT_THAT(Written(), SizeIs(8));
  for (int i = 0; i < 50; ++i) log_.Warn("refused gemm from rig-" + std::to_string(i));
  for (int i = 0; i < 50; ++i) log_.Info("made token " + std::to_string(i));
  EXPECT_THAT(Written(), SizeIs(100));
}

TEST_F(LogTest, AMessageIsNewAgainAfterAQuietWhile) {
  for (int i = 0; i < 4; ++i) log_.Warn("no link");
  clock_.Advance(15min);
  log_.ReportDueCounts();
  log_.Warn("no link");
  EXPECT_THAT(Written(), ElementsAre("no link", "no link", "no link",
                                     StartsWith("left out 1 repeated line;"), "no link"));
}

TEST_F(LogTest, ANoticeIsNeverFoldedAndTheEndOfTheLogGivesTheLastCount) {
  {
    const Log log(out_, clock_);
    for (int i = 0; i < 10; ++i) log.Warn("ALERT", Log::Repeats::kWrite);
    EXPECT_THAT(Written(), SizeIs(10));
    for (int i = 0; i < 10; ++i) log.Info("connected");
  }
  EXPECT_THAT(Written().back(), StartsWith("left out 7 repeated lines;"));
}

}  // namespace
}  // namespace benchwatch::log_test
