// compare and check as gates, as real programs, with files and with a daemon.

#include <fmt/core.h>

#include <filesystem>

#include "core/base/text.h"
#include "core/json/measurement_json.h"
#include "core/sql/sqlite.h"
#include "tests/support/helpers.h"
#include "tests/support/programs.h"
#include "tests/support/test_store.h"

namespace benchwatch::client::gate_commands_test {
namespace {

class GateCommandTest : public testing::Test {
 protected:
  // Adds the hourly runs from `first` up to `end` to the file `name`, and returns its path. The run
  // of hour 7 is called "7", and is of the commit "c7". `change` may alter each run.
  std::string Add(const std::string& name, int first, int end, double micros,
                  const std::function<void(Measurement&)>& change = nullptr) {
    std::string& text = files_[name];
    for (int hour = first; hour < end; ++hour) {
      Measurement run = RunAt(hour, micros + 0.1 * (hour % 3));
      run.id.clear();
      run.run = std::to_string(hour);
      run.commit = "c" + run.run;
      if (change) change(run);
      text.append(ToJson(run).Dump()).append("\n");
    }
    WriteFile(folder_.File(name), text);
    return folder_.File(name);
  }

  // The same for a machine with a card at each of `levels`.
  std::string AddCards(const std::string& host, int end, const std::vector<double>& levels) {
    for (std::size_t card = 0; card < levels.size(); ++card) {
      Add(host, 0, end, levels[card], [&](Measurement& run) {
        run.key = {
            .benchmark = "gemm", .host = host, .device = fmt::format("GPU-{}{}", host, card)};
        run.environment["gpu"] = "H100";
      });
    }
    return folder_.File(host);
  }

  // Runs `check` once against the daemon, and once against `history`.
  std::vector<Finished> CheckBothWays(std::vector<std::string> words, const std::string& history) {
    words.insert(words.begin(), "check");
    const Finished stored = daemon_.Client(words);
    words.insert(words.end(), {"--history", history});
    return {stored, daemon_.Client(words)};
  }

  static auto Ends(int status, const testing::Matcher<std::string>& output) {
    return AllOf(testing::Field(&Finished::status, status),
                 testing::Field(&Finished::output, output));
  }

  std::map<std::string, std::string> files_;
  TemporaryFolder folder_;
  TestDaemon daemon_{kStayOnSqlite};
};

TEST_F(GateCommandTest, TwoSidesKeepTheirOrderWhenTheReferenceRanLast) {
  const std::string main = Add("main", 10, 16, 100);
  const std::string branch = Add("branch", 0, 6, 120);
  for (const char* format : {"console", "md", "html", "email_html"}) {
    EXPECT_THAT(
        daemon_.Client({"compare", main, branch, "--format", format}).output,
        AllOf(HasSubstr("branch against main"), HasSubstr("% slower"), Not(HasSubstr("% faster"))));
  }
}

TEST_F(GateCommandTest, AMissingBenchmarkOrCardIsNamedAndFailsIfAsked) {
  Add("main", 0, 12, 100);
  Add("main", 0, 12, 100, [](Measurement& run) { run.key.device = "GPU-2"; });
  Add("main", 0, 12, 100, [](Measurement& run) { run.key.benchmark = "softmax"; });
  const std::string branch = Add("branch", 20, 21, 100);
  const std::string main = folder_.File("main");
  EXPECT_THAT(daemon_.Client({"compare", main, branch, "--fail-on", "missing"}),
              Ends(1, AllOf(HasSubstr("softmax"), HasSubstr("GPU-2"))));
  EXPECT_EQ(daemon_.Client({"compare", main, branch, "--fail"}).status, 0);

  Add("main", 0, 12, 100, [](Measurement& run) { run.key.host = "elsewhere"; });
  ASSERT_EQ(daemon_.Client({"import", main}).status, 0);
  const auto names_both =
      AllOf(StartsWith("## Benchmarks: 2 missing"), HasSubstr("| softmax | missing | 100.1 us |"),
            HasSubstr("| gemm on rig-07 GPU-2 | missing |"));
  EXPECT_THAT(CheckBothWays({branch}, main), testing::Each(Ends(0, names_both)));
  EXPECT_THAT(CheckBothWays({branch, "--fail-on", "missing"}, main),
              testing::Each(Ends(1, names_both)));
}

TEST_F(GateCommandTest, APoolsCardsAreJudgedAndCountedOneByOne) {
  const std::string main = AddCards("x", 12, {100, 100, 100, 100});
  ASSERT_EQ(daemon_.Client({"import", main, "--pool", "ci"}).status, 0);
  EXPECT_THAT(CheckBothWays({AddCards("y", 1, {100, 200, 100}), "--pool", "ci"}, main),
              testing::Each(Ends(1, AllOf(StartsWith("## Benchmarks: 1 regression, 1 missing\n"),
                                          HasSubstr("| gemm on y GPU-y1 | **100% slower**"),
                                          HasSubstr("3 cards, where the reference has 4"),
                                          Not(HasSubstr("machines differ"))))));
  const Json all = daemon_.Client({"compare", main, "host:ci", "--last", "2", "--json"}).json();
  EXPECT_EQ(all["counts"]["compared"].AsInteger(), 4);
  EXPECT_EQ(all["comparisons"].Items().at(0)["candidate_figures"]["runs"].AsInteger(), 2);
}

TEST_F(GateCommandTest, ABadCardInAPoolHidesNoLossOnAnotherMachine) {
  const std::string main = AddCards("x", 20, {100, 100, 200, 100});
  ASSERT_EQ(daemon_.Client({"import", main, "--pool", "ci"}).status, 0);
  EXPECT_THAT(CheckBothWays({AddCards("y", 1, {130, 130, 130, 130}), "--pool", "ci"}, main),
              testing::Each(Ends(1, AllOf(StartsWith("## Benchmarks: 4 regressions\n"),
                                          HasSubstr("gemm on x GPU-x2 (100% slower)")))));
}

TEST_F(GateCommandTest, ABenchmarkThatKeepsFailingOnMainIsStillExpected) {
  Add("main", 0, 20, 100);
  const std::string main = Add("main", 0, 20, 100, [](Measurement& run) {
    run.key.benchmark = "softmax";
    if (run.time > kStart + 9h) run.outcome = Outcome::kFailed;
  });
  ASSERT_EQ(daemon_.Client({"import", main}).status, 0);
  EXPECT_THAT(CheckBothWays({Add("branch", 30, 32, 100), "--fail-on", "missing"}, main),
              testing::Each(Ends(1, HasSubstr("| softmax | missing |"))));
}

TEST_F(GateCommandTest, SlowRunsOfAStoredBranchFailTheGate) {
  const auto on_branch = [](Measurement& run) { run.key.branch = "feat"; };
  Add("all", 0, 40, 100);
  Add("all", 40, 48, 100, on_branch);
  ASSERT_EQ(daemon_.Client({"import", Add("all", 48, 50, 200, on_branch)}).status, 0);
  EXPECT_THAT(daemon_.Client({"compare", "branch:main", "branch:feat", "--fail"}),
              Ends(1, HasSubstr("in 2 of 10 runs")));
}

TEST_F(GateCommandTest, ARateThatTheFirstReleaseReadBackwardsIsJudgedAsARate) {
  daemon_.Kill();
  const std::string file = daemon_.folder().File("benchwatch.db");
  for (const char* suffix : {"", "-wal", "-shm"}) std::filesystem::remove(file + suffix);
  const std::string dump = ReadTextFile(TestFile("fixtures/store_v1.sql")) +
                           "UPDATE series SET unit = 'ops/ms' WHERE id = 3;";
  const std::vector<std::string_view> steps{dump};
  SqliteDatabase(file, {0x42575354, steps}).Execute("PRAGMA optimize");
  daemon_.Start();
  const auto halved = [this](const std::string& name, std::optional<Better> better) {
    return Add(name, 900, 901, 50, [better](Measurement& run) {
      run.key = {.benchmark = "sort", .host = "rig-07"};
      run.unit = "ops/ms";
      run.better = better;
    });
  };
  const std::string branch = halved("branch", std::nullopt);
  EXPECT_THAT(daemon_.Client({"check", branch}), Ends(1, HasSubstr("% slower**")));
  EXPECT_EQ(daemon_.Client({"compare", "host:rig-07", branch, "--fail"}).status, 1);
  EXPECT_THAT(daemon_.Client({"check", halved("stated", Better::kLower)}),
              Ends(0, HasSubstr("1 improvement")));
  EXPECT_THAT(daemon_.Client({"export", "sort"}), Ends(0, Not(HasSubstr("\"better\""))));
}

TEST_F(GateCommandTest, ExcludedRunsInFilesCountNowhere) {
  const auto exclude = [](Measurement& run) { run.excluded = true; };
  Add("main", 0, 12, 100);
  const std::string main = Add("main", 12, 40, 300, exclude);
  Add("branch", 50, 51, 100);
  const std::string branch = Add("branch", 51, 54, 500, exclude);
  EXPECT_THAT(daemon_.Client({"check", branch, "--history", main}),
              Ends(0, StartsWith("## Benchmarks: no regression\n")));
  EXPECT_THAT(daemon_.Client({"compare", main, branch, "--fail"}),
              Ends(0, HasSubstr("No significant changes.")));
  EXPECT_THAT(daemon_.Client({"compare", main, Add("none", 0, 2, 100, exclude)}),
              Ends(3, HasSubstr("every result here is marked as excluded")));
}

TEST_F(GateCommandTest, ExcludedRunsInTheDaemonCountNowhere) {
  const std::string good = Add("good", 0, 12, 100);
  ASSERT_EQ(daemon_.Client({"import", good, Add("bad", 12, 14, 300)}).status, 0);
  for (const char* run : {"12", "13"})
    ASSERT_EQ(daemon_.Client({"exclude", run, "--host", "rig-07"}).status, 0);
  const Json one = daemon_.Client({"compare", good, "host:rig-07", "--last", "3", "--json"})
                       .json()["comparisons"]
                       .Items()
                       .at(0);
  EXPECT_EQ(one["candidate_figures"]["runs"].AsInteger(), 3);
  EXPECT_NEAR(one["after"].AsNumber(), 100.1, 0.01);
  for (const char* side : {"run:12", "commit:c13"})
    EXPECT_THAT(daemon_.Client({"compare", "run:5", side}), Ends(3, HasSubstr("are excluded")));
}

TEST_F(GateCommandTest, ACommitsPrefixMustFitOneCommit) {
  Add("all", 0, 12, 100);
  Add("all", 12, 13, 100, [](Measurement& run) { run.commit = "abcdef12"; });
  ASSERT_EQ(daemon_
                .Client({"import", Add("all", 13, 14, 100,
                                       [](Measurement& run) { run.commit = "abcdef1234567890"; })})
                .status,
            0);
  EXPECT_THAT(daemon_.Client({"compare", "commit:c", "commit:c5"}),
              Ends(2, HasSubstr("ambiguous, because 12 commits begin with it: c0, c1, c10")));
  const Json one = daemon_.Client({"compare", "commit:c1", "commit:abc", "--json"})
                       .json()["comparisons"]
                       .Items()
                       .at(0);
  EXPECT_EQ(one["reference_figures"]["runs"].AsInteger(), 1);
  EXPECT_EQ(one["candidate_figures"]["runs"].AsInteger(), 2);
}

TEST_F(GateCommandTest, AFlagHasItsEffectOrIsRefusedOrIsWarnedOf) {
  const std::string a = Add("a", 0, 6, 100);
  const std::string b = Add("b", 6, 12, 110);
  const auto compare = [&](const std::string& flags) {
    std::vector<std::string> words = Split(flags, " ");
    words.insert(words.begin(), {"compare", a, b});
    return daemon_.Client(words);
  };
  EXPECT_EQ(compare("--fail --method mood").status, 1);
  EXPECT_EQ(compare("--fail --method mood --min-change 20%").status, 0);
  EXPECT_EQ(compare("--fail --method mood --false-discoveries 0%").status, 0);
  for (const std::string& flags :
       std::vector<std::string>{"--normalize", "--x_value commit --json", "--last 3",
                                "--history " + a + " --method mood"}) {
    EXPECT_THAT(compare(flags),
                Ends(0, HasSubstr(Split(flags, " ").front() + ": this has no effect")));
  }
  EXPECT_THAT(compare("--fail-on typo"), Ends(2, HasSubstr("--fail-on: ")));
  EXPECT_THAT(daemon_.Client({"compare", "run:1", "run:2", "--pool", "ci"}).output,
              HasSubstr("--pool: this has no effect"));
  EXPECT_THAT(compare("--benchmark other").output, HasSubstr("--benchmark: this had no effect"));
  EXPECT_THAT(compare("--priority typo").output, HasSubstr("no benchmark matches \"typo\""));
  EXPECT_THAT(compare("--history " + a).output, HasSubstr("--history: this holds no further run"));
  EXPECT_THAT(daemon_.Client({"check", b, "--history", a, "--branch", "fix"}).output,
              HasSubstr("1 benchmark of fix checked against main"));
}

TEST_F(GateCommandTest, AReportOnPartOfTheFilesGivesNoAllClear) {
  WriteFile(folder_.File("torn.jsonl"), "{\"benchmark\": \"gemm\", \"samp");
  EXPECT_THAT(daemon_.Client({"check", Add("b", 20, 21, 100), folder_.File("torn.jsonl"),
                              "--history", Add("a", 0, 12, 100)}),
              Ends(2, AllOf(HasSubstr("## Benchmarks: no verdict"),
                            HasSubstr("Some files could not be read"))));
}

TEST_F(GateCommandTest, OtherCommandsSaySoWhenAFlagCanDoNothing) {
  ASSERT_EQ(daemon_.Client({"import", Add("a", 0, 2, 100)}).status, 0);
  EXPECT_THAT(daemon_.Client({"incidents", "--host", "rig-07"}), Ends(0, "No incidents.\n"));
  EXPECT_THAT(daemon_.Client({"incidents", "--host", "rig-70"}),
              Ends(0, HasSubstr("no host matches \"rig-70\"")));
  EXPECT_THAT(daemon_.Client({"actions", "--token-file", folder_.File("token")}),
              Ends(0, HasSubstr("--token-file: this has no effect")));
  EXPECT_THAT(daemon_.Client({"hold", "x", "--release", "--for", "1h", "--agent-socket",
                              folder_.File("agent.sock")}),
              Ends(3, HasSubstr("--release ends a hold at once")));
}

}  // namespace
}  // namespace benchwatch::client::gate_commands_test
