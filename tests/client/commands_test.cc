// import, export, compare and check, as real programs.

#include <fmt/core.h>

#include "core/base/text.h"
#include "core/json/measurement_json.h"
#include "core/os/temporary_folder.h"
#include "tests/support/programs.h"
#include "tests/support/samples.h"

namespace benchwatch::client::commands_test {
namespace {

class ResultCommandTest : public testing::Test {
 protected:
  std::string File(const std::string& name, const std::vector<Measurement>& runs) {
    std::string text;
    for (const Measurement& run : runs) text += ToJson(run).Dump() + "\n";
    WriteFile(folder_.File(name), text);
    return folder_.File(name);
  }

  // Hourly runs from `first` on, at 100 us and from `step` on at 110.
  static std::vector<Measurement> Hours(int first, int end, int step = 1000) {
    std::vector<Measurement> runs;
    for (int hour = first; hour < end; ++hour) {
      runs.push_back(RunAt(hour, (hour < step ? 100 : 110) + 0.1 * (hour * 7 % 5)));
      runs.back().run = std::to_string(hour);
      runs.back().commit = hour < step ? "aaaa1111" : "bbbb2222";
    }
    return runs;
  }

  static Finished Alone(std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(),
                     {Program("benchwatch"), "--server", "unix:/nonexistent/benchwatch.sock"});
    return Execute(arguments);
  }

  std::int64_t SeriesCount() {
    return daemon_.Client({"status", "--json"}).json()["series_count"].AsInteger();
  }

  TemporaryFolder folder_;
  TestDaemon daemon_;
};

TEST_F(ResultCommandTest, ImportFindsOldChangesOpensNoIncidentAndCanBeRepeated) {
  File("a.jsonl", Hours(30, 60, 30));
  File("b.jsonl", Hours(0, 30));
  EXPECT_EQ(daemon_.Client({"import", folder_.path()}).output, "Stored 60 results.\n");
  EXPECT_EQ(daemon_.Client({"import", folder_.path()}).output,
            "Stored 0 results; 60 had been stored before.\n");
  const Json series = daemon_.Client({"history", "gemm", "--json"}).json()["series"].Items().at(0);
  EXPECT_EQ(series["changes"].Items().at(0)["index"].AsInteger(), 30);
  EXPECT_NEAR(series["baseline"].AsNumber(), 110.2, 0.3);
  EXPECT_THAT(daemon_.Client({"status", "--json"}).json()["open_incidents"].Items(), IsEmpty());
}

TEST_F(ResultCommandTest, NothingOfABadFileIsStoredAndTheOthersGoOn) {
  WriteFile(folder_.File("a.csv"), "benchmark,value,unit\nb,1,ms\n");
  WriteFile(folder_.File("b.csv"), "benchmark,value,unit\nc,1,ms\nb,2,GB/s\n");
  WriteFile(folder_.File("c.csv"), "benchmark,value\nd,1\nd,oops\n");
  const Finished import = daemon_.Client({"import", folder_.path()});
  EXPECT_EQ(import.status, 2);
  EXPECT_THAT(import.output,
              AllOf(HasSubstr("b.csv:3: this run has GB/s"), HasSubstr("c.csv:3: \"oops\"")));
  EXPECT_THAT(daemon_.Exported(), SizeIs(1));
}

TEST_F(ResultCommandTest, SixtyNightsOnSixtyHostsAreOneSeriesInAPool) {
  for (Measurement run : Hours(0, 60, 40)) {
    run.key.host = "runner-" + run.run;
    run.key.device = "GPU-" + run.run;
    run.environment["gpu"] = "Card A";
    File(run.run + ".jsonl", {run});
  }
  EXPECT_THAT(Alone({"import", "--dry-run", folder_.path()}).output, HasSubstr("--pool NAME"));
  EXPECT_THAT(TestDaemon().Client({"submit", folder_.path()}).output, HasSubstr("--pool NAME"));
  EXPECT_EQ(daemon_.Client({"import", "--pool", "ci", folder_.path()}).output,
            "Stored 60 results.\n");
  const std::vector<Json> series =
      daemon_.Client({"history", "gemm", "--json"}).json()["series"].Items();
  ASSERT_THAT(series, SizeIs(1));
  EXPECT_EQ(series[0]["changes"].Items().at(0)["index"].AsInteger(), 40);
  EXPECT_EQ(daemon_.Exported().back()["environment"]["host"].AsText(), "runner-59");
}

TEST_F(ResultCommandTest, RrperfSeriesContinueFromOneImportToTheNext) {
  std::string output;
  for (int day = 0; day < 3; ++day) {
    output +=
        daemon_.Client({"import", WriteRrperfRun(folder_.path(), day, day + 1, {{512}, {1024}})})
            .output;
  }
  EXPECT_THAT(output,
              HasSubstr("joined 2 series (gemm K=1024 M=1024 N=1024, ...): tailLoops appeared"));
  EXPECT_EQ(SeriesCount(), 2);
  WriteRrperfRun(folder_.path(), 3, 3,
                 {{512, 1, "novel: a"}, {1024, 1, "novel: a"}, {1024, 1, "novel: b"}});
  EXPECT_THAT(daemon_.Client({"import", folder_.path()}).output, HasSubstr("split off 2 series"));
  EXPECT_THAT(
      daemon_.Client({"import", WriteRrperfRun(folder_.path(), 4, 3, {{512, 1, "novel: b"}})})
          .output,
      Not(HasSubstr("joined")));
  EXPECT_EQ(SeriesCount(), 5);
  EXPECT_EQ(daemon_.Client({"import", folder_.path()}).output,
            "Stored 0 results; 10 had been stored before.\n");
}

TEST_F(ResultCommandTest, ExportFiltersAndItsCsvRoundTrips) {
  std::vector<Measurement> runs = Hours(0, 6, 4);
  runs[0].key.benchmark = "=cmd()";
  ASSERT_EQ(
      daemon_.Client({"import", File("a.jsonl", runs), TestFile("fixtures/every_field.jsonl")})
          .status,
      0);
  EXPECT_THAT(
      Lines(daemon_.Client({"export", "--commit", "bbbb", "--until", "2026-03-01T05:00Z"}).output),
      SizeIs(1));
  const std::string csv = daemon_.Client({"export", "--format", "csv"}).output;
  EXPECT_THAT(csv, AllOf(HasSubstr("\n'=cmd(),"), Not(HasSubstr("\n="))));
  WriteFile(folder_.File("all.csv"), csv);
  const TestDaemon other;
  ASSERT_EQ(other.Client({"import", folder_.File("all.csv")}).status, 0);
  EXPECT_THAT(Split(other.Client({"export"}).output, "\n"),
              testing::UnorderedElementsAreArray(Split(daemon_.Client({"export"}).output, "\n")));
}

TEST_F(ResultCommandTest, CompareNeedsNoDaemonAndFailsOnlyIfAsked) {
  const std::string before = File("a.jsonl", Hours(0, 5));
  const std::string after = File("b.jsonl", Hours(5, 10, 5));
  EXPECT_THAT(Alone({"compare", before, after}).output, HasSubstr("```diff\n-   9.98% | p="));
  EXPECT_EQ(Alone({"compare", before, after}).status, 0);
  EXPECT_EQ(Alone({"compare", before, after, "--fail"}).status, 1);
  EXPECT_EQ(Alone({"compare", after, before, "--fail"}).status, 0);
  EXPECT_EQ(Alone({"compare", before, "absent", "--fail"}).status, 2);
  EXPECT_EQ(Alone({"compare", before, TestFile("fixtures/formats/julia.json")}).status, 3);
  EXPECT_EQ(Alone({"compare", before, "run:5"}).status, 3);
  const Json one = Alone({"compare", before, after, "--method", "mood", "--json"})
                       .json()["comparisons"]
                       .Items()
                       .at(0);
  EXPECT_EQ(one["benchmark"].AsText(), "gemm");
  EXPECT_TRUE(one["significant"].AsBoolean());
  EXPECT_NEAR(one["change_percent"].AsNumber(), 9.98, 0.01);
}

TEST_F(ResultCommandTest, CompareTakesStoredRunsCommitsAndHosts) {
  std::vector<Measurement> runs = Hours(0, 30, 25);
  for (Measurement run : Hours(0, 10)) {
    run.key = {.benchmark = "gemm", .host = "rig-08", .device = "GPU-2"};
    run.run = run.commit = "other";
    runs.push_back(run);
  }
  ASSERT_EQ(daemon_.Client({"import", File("a.jsonl", runs)}).status, 0);
  for (const auto& [before, after] : TextMap{
           {"run:24", "run:25"}, {"commit:aaaa", "commit:bbbb"}, {"host:rig-08", "host:rig-07"}}) {
    std::vector<std::string> arguments{"compare", before, after, "--json"};
    if (before.starts_with("host:")) arguments.emplace_back("--last=5");
    const Json one = daemon_.Client(arguments).json()["comparisons"].Items().at(0);
    EXPECT_EQ(one["verdict"].AsText(), "regression") << before;
    EXPECT_FALSE(one["weak"].AsBoolean()) << before;
  }
  EXPECT_EQ(daemon_.Client({"compare", "run:24", "run:99"}).status, 3);
}

TEST_F(ResultCommandTest, CompareRendersRrperfRunsOfAnyGeneration) {
  const std::string oldest = WriteRrperfRun(folder_.path(), 0, 1, {{}});
  const std::string older = WriteRrperfRun(folder_.path(), 1, 2, {{}});
  const std::string newest = WriteRrperfRun(folder_.path(), 2, 3, {{1024, 1200}});
  const auto render = [&](const char* format) {
    return Alone({"compare", older, newest, "--format", format}).output;
  };
  EXPECT_THAT(render("console"),
              AllOf(HasSubstr("-  19.96% | p="), HasSubstr("- VGPR: 96 -> 128 (+32)")));
  EXPECT_THAT(Join(Split(render("gemmdf"), " "), " "),
              HasSubstr("hffff NT 1024 1024 1024 64 16 16 P TTF -1/-1 19.96 "));
  EXPECT_THAT(render("email_html"), AllOf(HasSubstr("<th>LDS B</th>"), HasSubstr("1. lab-03"),
                                          Not(HasSubstr("2. lab-03")), Not(HasSubstr("<script"))));
  const std::string page = Alone({"compare", newest, oldest, older, "--format", "html", "--x_value",
                                  "commit", "--normalize"})
                               .output;
  EXPECT_THAT(page, HasSubstr("<title>2026-03-03-00abc002-000 against 2026-03-02-00abc001-000"));
  EXPECT_THAT(page, AllOf(HasSubstr("label&quot;:&quot;00abc000"),
                          HasSubstr("box&quot;:[0.998004,0.999002,1.0,1.000998,1.001996]")));
  EXPECT_EQ(Alone({"compare", older, newest, "--format", "html", "--group_results"}).status, 2);
}

TEST_F(ResultCommandTest, CheckJudgesAlikeWithADaemonAndWithAFolder) {
  const std::string history = File("main.jsonl", Hours(0, 30));
  ASSERT_EQ(daemon_.Client({"import", history}).status, 0);
  const auto expect = [&](const Measurement& fresh, int status, const std::string& headline) {
    const std::string file = File("fresh.jsonl", {fresh});
    for (const Finished& check : {daemon_.Client({"check", file, "--branch", "pr"}),
                                  Alone({"check", file, "--history", history})}) {
      EXPECT_EQ(check.status, status) << check.output;
      EXPECT_THAT(check.output, StartsWith("## Benchmarks: " + headline + "\n"));
    }
  };
  expect(RunAt(50, 100.3), 0, "no regression");
  expect(RunAt(50, 90), 0, "no regression, 1 improvement");
  expect(RunAt(50, 105), 1, "1 regression");
  Measurement odd = RunAt(50, 100);
  odd.outcome = Outcome::kWrong;
  expect(odd, 1, "1 wrong result");
  odd.outcome = Outcome::kTimeout;
  expect(odd, 3, "no verdict, 1 failed benchmark");
  odd = RunAt(50, 200);
  odd.key.host = "elsewhere";
  expect(odd, 3, "no verdict");
  EXPECT_EQ(Alone({"check", history}).status, 3);
  EXPECT_THAT(daemon_.Exported(), SizeIs(30));
}

}  // namespace
}  // namespace benchwatch::client::commands_test
