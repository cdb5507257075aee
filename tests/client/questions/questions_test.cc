// The selectors, rank, report and the help, as real programs.

#include <fmt/core.h>

#include "core/base/clock.h"
#include "core/base/regex.h"
#include "core/base/text.h"
#include "core/json/measurement_json.h"
#include "tests/support/helpers.h"
#include "tests/support/programs.h"

namespace benchwatch::client::questions_test {
namespace {

// A run a day for twelve days, of gpu01 to gpu05. The fourth is 8% slower.
class QuestionCommandTest : public testing::Test {
 protected:
  void SetUp() override {
    std::string lines;
    for (int day = 0; day < 12; ++day) {
      for (int host = 1; host <= 5; ++host) {
        Measurement run = RunAt(day, (host == 4 ? 108 : 100) + 0.01 * (day % 3));
        run.time = SystemClock().Now() - (11 - day) * 24h - 1h;
        run.key.host = fmt::format("gpu{:02}", host);
        run.environment = {{"gpu", "NVIDIA H100"}};
        lines += ToJson(run).Dump() + "\n";
      }
    }
    WriteFile(daemon_.folder().File("runs.jsonl"), lines);
    ASSERT_EQ(daemon_.Client({"import", daemon_.folder().File("runs.jsonl")}).status, 0);
  }

  TestDaemon daemon_;
};

TEST_F(QuestionCommandTest, RankAndReportAnswerForTheSelectedCards) {
  const std::vector<Json> cards = daemon_.Client({"rank", "--worst", "2", "--json"}).json().Items();
  ASSERT_THAT(cards, SizeIs(2));
  for (const auto& [name, value] : TextMap{{"host", "gpu04"},
                                           {"device", "GPU-1"},
                                           {"model", "NVIDIA H100"},
                                           {"benchmark", "gemm"}}) {
    EXPECT_EQ(cards[0][name].AsText(), value);
  }
  EXPECT_NEAR(cards[0]["percent_worse"].AsNumber(), 8, 0.05);
  EXPECT_THAT(daemon_.Client({"rank", "--host", "gpu[03-04]", "--model", "h100"}).output,
              AllOf(HasSubstr("8.0%  gpu04  GPU-1   H100   gemm"), HasSubstr("100.0 us"),
                    HasSubstr("2 devices,")));
  EXPECT_THAT(daemon_.Client({"rank", "--label", "rack=none"}).output,
              HasSubstr("no host matches"));
  EXPECT_THAT(daemon_.Client({"report", "--since", "7d"}).output,
              AllOf(StartsWith("# Fleet report"), HasSubstr("gpu04 GPU-1 8.0%")));
  EXPECT_THAT(
      daemon_.Client({"report", "--device", "GPU-1", "--host", "gpu04", "--format", "html"}).output,
      AllOf(StartsWith("<!DOCTYPE html>"), HasSubstr("8.0% slower")));
  EXPECT_EQ(daemon_.Client({"report", "--device", "GPU-1"}).status, 2);
  const Json history =
      daemon_
          .Client({"history", "--host", "gpu01,gpu02", "--since", "7d", "--until", "2d", "--json"})
          .json();
  ASSERT_THAT(history["series"].Items(), SizeIs(2));
  EXPECT_THAT(history["series"].Items()[0]["runs"].Items(), SizeIs(5));
  EXPECT_THAT(
      Split(daemon_.Client({"export", "--host", "gpu[04-12]", "--since", "2d"}).output, "\n"),
      SizeIs(4));
}

TEST_F(QuestionCommandTest, ABadSelectorOrTimeIsRefusedAndChangesNothing) {
  for (const char* line :
       {"mute --for 1h --host gpu[01-", "mute --for 1h --label rack", "mute --for 1h --model ,",
        "mute --for 1h --label a=1 --label a=2", "retire gpu[05-01]", "retire gpu[1-999999999]",
        "retire", "retire gpu01 --host gpu02", "pause", "qualify --host n1,,n2",
        "exclude run-1 --host gpu01,", "status --label =x", "incidents --since soon",
        "report --since 1d --until 2d", "report --format pdf", "rank --worst 0"}) {
    const Finished refused = daemon_.Client(Split(line, " "));
    EXPECT_EQ(refused.status, 2) << line << "\n" << refused.output;
    EXPECT_THAT(refused.output, HasSubstr("fix: ")) << line;
  }
  EXPECT_EQ(daemon_.Client({"retire", "gpu0*", "--device", "GPU-1"}).status, 2);
  EXPECT_THAT(daemon_.Client({"actions", "--json"}).json().Items(), IsEmpty());
  EXPECT_EQ(daemon_.Client({"retire", "gpu[01-02]"}).output,
            "Retired gpu[01-02]; that is 2 series.\n");
}

TEST_F(QuestionCommandTest, MaintenanceNamesThePartsOfItsListThatMatchNoHost) {
  const Finished set = daemon_.Client({"maintenance", "gpu1, gpu[04-06],x*", "--for", "1h"});
  EXPECT_EQ(set.status, 0);
  EXPECT_THAT(set.output, HasSubstr("no host in service matches gpu1, gpu06, x*\n"));
  EXPECT_THAT(daemon_.Client({"maintenance", "gpu[01-02,05],gpu0[1-9],g*", "--for", "1h"}).output,
              AllOf(HasSubstr("5 hosts"), Not(HasSubstr("no host"))));
}

TEST_F(QuestionCommandTest, ACanaryOfNoMachineBlamesTheSelection) {
  EXPECT_THAT(daemon_.Client({"compare", "env:driver=1", "env:driver=2", "--host", "nope"}).output,
              HasSubstr("they have no run at all"));
}

TEST(Help, ListsEveryCommandUnderATask) {
  const std::string help = Execute({Program("benchwatch"), "--help"}).output;
  EXPECT_TRUE(Regex("See what is wrong:\n(  .*\n)*  rank ").Find(help)) << help;
  EXPECT_THAT(help, Not(HasSubstr("Subcommands:")));
}

}  // namespace
}  // namespace benchwatch::client::questions_test
