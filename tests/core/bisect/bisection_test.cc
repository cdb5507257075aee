#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "benchmarks/bisection/simulation.h"
#include "core/base/csv.h"
#include "core/base/text.h"
#include "core/bisect/commit_search.h"
#include "core/job/following.h"
#include "tests/support/helpers.h"

namespace benchwatch::bisection_test {
namespace {

TEST(Bisector, FindsAStepOfThreeSpreadsInRecordedNoiseAndNamesNoCommitWithoutOne) {
  const std::string file = TestFile("fixtures/on_device_noise.csv");
  std::map<std::string, std::vector<double>> medians;
  for (const CsvRow& row : ParseCsv(ReadTextFile(file), file)) {
    if (row.line > 1) medians[row.cells[0]].push_back(ParseNumber(row.cells[2]).value());
  }
  ASSERT_THAT(medians, SizeIs(5));
  int right = 0;
  for (const auto& [benchmark, noise] : medians) {
    const SimulatedBisections with_step = SimulateBisections(noise, 3, 60, 1);
    right += with_step.right;
    EXPECT_EQ(with_step.wrong, 0) << benchmark;
    EXPECT_EQ(SimulateBisections(noise, 0, 20, 2).wrong, 0) << benchmark;
  }
  EXPECT_GE(right, 297);
}

// A history of 64 commits, whose runs have 0.2% of noise.
struct History {
  std::function<double(int commit, int run)> cost;
  std::set<int> broken;
  std::optional<Bisector::Recorded> recorded;
  std::string program;

  [[nodiscard]] Bisector::State Bisect() const {
    std::mt19937 random(1);
    std::normal_distribution<double> noise(1, 0.002);
    Bisector bisector(64, recorded);
    for (int run = 0; !bisector.done(); ++run) {
      if (broken.contains(bisector.Next())) {
        bisector.PassOver("it does not build");
      } else {
        bisector.RecordRun({{"time", cost(bisector.Next(), run) * noise(random)}}, program);
      }
    }
    return bisector.state();
  }
};

double StepAt40(int commit, int /*run*/) { return commit >= 40 ? 110 : 100; }

MATCHER_P3(EndsAt, outcome, good, bad, "") {
  *result_listener << static_cast<int>(arg.outcome) << " " << arg.good << ".." << arg.bad;
  return arg.outcome == outcome && arg.good == good && arg.bad == bad;
}

TEST(Bisector, PassesOverCommitsThatDoNotBuildAndGivesTheSmallestRange) {
  EXPECT_THAT((History{StepAt40, {30, 31, 32, 33, 47, 48}}.Bisect()),
              EndsAt(BisectOutcome::kFound, 39, 40));
  EXPECT_THAT((History{StepAt40, {20, 38, 39, 40, 41, 43}}.Bisect()),
              EndsAt(BisectOutcome::kRange, 37, 42));
  const Bisector::State state = History{StepAt40, {0}}.Bisect();
  EXPECT_EQ(state.outcome, BisectOutcome::kFailed);
  EXPECT_EQ(state.detail, "the good commit cannot be measured: it does not build");
}

TEST(Bisector, IsNotMisledByAMachineThatDriftsOrJumpsDuringTheSearch) {
  for (int jump = 0; jump < 80; jump += 3) {
    const auto machine = [jump](int run) { return (1 + run * 0.002) * (run >= jump ? 1.3 : 1); };
    const History with_step{
        [&](int commit, int run) { return StepAt40(commit, 0) * machine(run); }};
    EXPECT_THAT(with_step.Bisect(), EndsAt(BisectOutcome::kFound, 39, 40)) << jump;
    const History without{[&](int /*commit*/, int run) { return 100 * machine(run); }};
    EXPECT_EQ(without.Bisect().outcome, BisectOutcome::kNoStep) << jump;
  }
}

TEST(Bisector, SaysWhetherTheOldCommitIsSlowNowToo) {
  const auto at = [](double level) {
    return History{.cost = [level](int, int) { return level; }, .recorded = {{100, 110}}}.Bisect();
  };
  EXPECT_EQ(at(110).outcome, BisectOutcome::kMachineChanged);
  EXPECT_EQ(at(110).steps, 0);
  EXPECT_EQ(at(100).outcome, BisectOutcome::kNoStep);
  const History both{.cost = [](int commit, int) { return StepAt40(commit, 0) + 20; },
                     .recorded = {{100, 130}}};
  EXPECT_THAT(both.Bisect(), EndsAt(BisectOutcome::kFound, 39, 40));
  EXPECT_THAT(both.Bisect().detail, HasSubstr("older commits are slower"));
}

TEST(Bisector, NamesTheLargerOfTwoStepsAndNoCommitOfASlope) {
  const History two{[](int commit, int) { return StepAt40(commit, 0) + (commit >= 9 ? 4 : 0); }};
  EXPECT_THAT(two.Bisect(), EndsAt(BisectOutcome::kFound, 39, 40));
  const History slope{[](int commit, int) { return 100 + commit * 0.2; }};
  EXPECT_THAT(slope.Bisect(), EndsAt(BisectOutcome::kUndecided, 0, 63));
}

TEST(Bisector, AsksMoreOfTwoCommitsThatRunTheSameProgram) {
  const Bisector::State same = History{.cost = StepAt40, .program = "abc"}.Bisect();
  EXPECT_TRUE(same.same_program);
  EXPECT_GT(same.runs, History{StepAt40}.Bisect().runs);
  const History unchanged{.cost = [](int, int) { return 100.0; }, .program = "abc"};
  EXPECT_EQ(unchanged.Bisect().outcome, BisectOutcome::kNoStep);
  History faint{.cost = [](int commit, int) { return commit >= 40 ? 102.0 : 100.0; }};
  EXPECT_THAT(faint.Bisect(), EndsAt(BisectOutcome::kFound, 39, 40));
  faint.program = "abc";
  EXPECT_THAT(faint.Bisect(), EndsAt(BisectOutcome::kUndecided, 39, 40));
}

TEST(Bisector, GivesNoAllClearIfTheNoiseCouldHideALargeLoss) {
  // The bad commit is 60% slower in one round, and 40% faster in the next.
  const History noisy{[](int commit, int run) {
    if (commit == 0) return 100.0;
    return run / 2 % 2 == 0 ? 160.0 : 60.0;
  }};
  EXPECT_THAT(noisy.Bisect(), EndsAt(BisectOutcome::kUndecided, 0, 63));
}

TEST(Bisector, GivesNoAllClearIfTheEndsShareOnlyAnExitStatus) {
  Bisector bisector(2, std::nullopt);
  while (!bisector.done()) {
    bisector.RecordRun({{"exit status", 0}, {bisector.Next() == 0 ? "old" : "new", 5}}, "");
  }
  EXPECT_EQ(bisector.state().outcome, BisectOutcome::kFailed);
}

TEST(Bisector, PassesOverACommitOnlyIfItFailsSeveralTimesInARow) {
  Bisector bisector(3, std::nullopt);
  for (int attempt = 0; !bisector.done(); ++attempt) {
    attempt % 3 < 2 ? bisector.RecordFailedRun("it crashed")
                    : bisector.RecordRun({{"time", bisector.Next() >= 1 ? 2 : 1}}, "");
  }
  EXPECT_THAT(bisector.state(), EndsAt(BisectOutcome::kFound, 0, 1));
}

std::string HashOf(int commit) { return fmt::format("{:040}", commit); }

// Commits 0 to 20 are a line, each of which gives a rate and an unchanging time.
Bisection Search(BisectOrder order, int first_bad) {
  CommitSearch search(std::move(order), [](const SeriesKey&) { return true; });
  while (!search.done()) {
    if (const auto& ends = search.line_to_list()) {
      std::vector<ListedCommit> line;
      for (int i = std::stoi(ends->good); i <= std::stoi(ends->bad); ++i)
        line.push_back({{HashOf(i)}});
      search.RecordList(line, "https://example.org/lab/kernels");
      continue;
    }
    const bool is_bad = std::stoi(search.CommitToRun()->hash) >= first_bad;
    search.RecordRun({{.key = {"copy"}, .unit = "GB/s", .samples = {is_bad ? 90.0 : 100.0}},
                      {.key = {"sort"}, .unit = "ms", .samples = {5}}});
  }
  return search.progress();
}

TEST(CommitSearch, FollowsTheResultThatLostAndWidensEndsThatShowNoStep) {
  const Bisection found = Search({.good = HashOf(0), .bad = HashOf(20)}, 7);
  EXPECT_EQ(found.bad.hash, HashOf(7));
  EXPECT_EQ(found.series.key.benchmark, "copy");
  EXPECT_EQ(found.bad_level, 90);

  BisectOrder misplaced{.good = HashOf(9), .bad = HashOf(10)};
  EXPECT_EQ(Search(misplaced, 7).outcome, BisectOutcome::kNoStep);
  misplaced.earlier_good = HashOf(2);
  misplaced.later_bad = HashOf(15);
  EXPECT_EQ(Search(misplaced, 7).outcome, BisectOutcome::kFound);
  EXPECT_EQ(Search(misplaced, 7).bad.hash, HashOf(7));
}

TEST(WithoutCredentials, RemovesThemHoweverTheyAreSpelled) {
  const std::string url = "https://ci:p@ss/w0rd@example.org/k.git";
  EXPECT_EQ(WithoutCredentials(url, url), "https://example.org/k.git");
  EXPECT_EQ(WithoutCredentials("bad password p@ss/w0rd", url), "bad password ***");
  EXPECT_EQ(WithoutCredentials("at 'https://token@example.org/sub.git?key=1': no"),
            "at 'https://example.org/sub.git': no");
  EXPECT_EQ(WithoutCredentials("git@example.org:k.git", "git@example.org:k.git"),
            "git@example.org:k.git");
}

}  // namespace
}  // namespace benchwatch::bisection_test
