// The geometric mean, the canary and the merge base, on made-up and on recorded runs.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "core/base/text.h"
#include "core/compare/canary.h"
#include "core/compare/gate.h"
#include "core/compare/merge_base.h"
#include "core/os/environment.h"
#include "core/report/comparison/phrases.h"
#include "core/report/comparison/renderings.h"
#include "tests/support/samples.h"

namespace benchwatch::versions_test {
namespace {

using Method = ComparisonSettings::Method;
using Results = std::vector<Measurement>;

Measurement OneFigure(const std::string& benchmark, int hour, double value) {
  return {.key = {.benchmark = benchmark, .host = "rig"},
          .unit = "us",
          .time = kStart + std::chrono::hours(hour),
          .samples = {value}};
}

// Four runs of each benchmark, which scatter by 0.1%.
Side Version(const std::string& name, const std::map<std::string, double>& levels) {
  Side side{name};
  for (const auto& [benchmark, level] : levels) {
    for (int hour = 0; hour < 4; ++hour)
      side.results.push_back(OneFigure(benchmark, hour, level * (1 + 0.001 * (hour % 3))));
  }
  return side;
}

TEST(GeometricMeanTest, CoversTheSameBenchmarksInEveryVersion) {
  const ComparisonInput input{Version("v1", {{"a", 10}, {"b", 1000}, {"gone", 5}}),
                              {Version("v2", {{"a", 20}, {"b", 500}, {"gone", 50}}),
                               Version("v3", {{"a", 11}, {"b", 1100}})}};
  const ComparisonReport report = Compare(input, {});
  ASSERT_THAT(report.means, SizeIs(2));
  EXPECT_NEAR(report.means[0].percent_worse, 0, 1e-9);
  const std::string line =
      "Geometric mean of 2 of 3 benchmarks in v3: 10.00% slower, 95% interval 9.";
  for (const std::string& text : {RenderConsole(report), RenderMarkdown(report),
                                  RenderEmailHtml(report), RenderHtml(report, {})}) {
    EXPECT_THAT(text, HasSubstr(line));
  }
  EXPECT_NEAR(ToJson(report)["geometric_means"].Items().at(1)["percent_worse"].AsNumber(), 10,
              1e-9);
}

TEST(GeometricMeanTest, CountsALowerRateAsALossAndEachBenchmarkOnce) {
  ComparisonInput input{Version("v1", {{"rate", 100}, {"time", 100}}),
                        {Version("v2", {{"rate", 50}, {"time", 50}})}};
  for (Side* side : {&input.reference, &input.candidates.front()}) {
    for (Measurement run : Results(side->results)) {
      run.key.device = "GPU-2";
      if (run.key.benchmark == "time") side->results.push_back(run);
    }
    for (Measurement& run : side->results) run.unit = run.key.benchmark == "rate" ? "GB/s" : "us";
  }
  EXPECT_NEAR(Compare(input, {}).means.at(0).percent_worse, 0, 1e-9);
  input.candidates[0].results[0].outcome = Outcome::kWrong;
  EXPECT_EQ(Compare(input, {}).means.at(0).left_out, 1);
}

TEST(GeometricMeanTest, SaysWhenOneRunASideGivesNoHonestInterval) {
  ComparisonInput input{{"a", {OneFigure("x", 0, 100), OneFigure("y", 0, 100)}},
                        {{"b", {OneFigure("x", 1, 110), OneFigure("y", 1, 110)}}}};
  EXPECT_THAT(DescribeMeans(Compare(input, {})), ElementsAre(HasSubstr("needs more runs")));
  for (Side* side : {&input.reference, &input.candidates.front()}) {
    for (Measurement& run : side->results) run.samples.resize(10, run.samples.front());
  }
  EXPECT_THAT(DescribeMeans(Compare(input, {})), ElementsAre(HasSubstr("slower (weak)")));
}

// Set BENCHWATCH_TRIALS for the figures in the manual.
int Trials(int usual) {
  return static_cast<int>(
      ParseInteger(EnvironmentVariable("BENCHWATCH_TRIALS").value_or("")).value_or(usual));
}

// Of the stretches of a recording, only one in `usual` is tried, unless that variable is set.
int Stride(int usual) { return Trials(0) > 0 ? 1 : usual; }

struct SimulatedSuite {
  const char* name;
  int runs;
  double shared_noise;  // What all benchmarks of one run have in common.
  int history = 0;
};

TEST(GeometricMeanTest, ItsIntervalHoldsTheTruthInSeededSimulations) {
  std::mt19937_64 random(16);
  std::normal_distribution<double> normal;
  for (const SimulatedSuite& suite : {SimulatedSuite{"independent, 5 runs", 5, 0},
                                      {"shared, 5 runs", 5, 0.02},
                                      {"shared, 2 runs", 2, 0.02},
                                      {"shared, 1 run and history", 1, 0.02, 12}}) {
    // Benchmark b has a noise of 0.5% to 3%, and changes by b%, so the true mean is known.
    const auto side = [&](int runs, double change) {
      Side made{"side"};
      for (int hour = 0; hour < runs; ++hour) {
        const double shared = suite.shared_noise * normal(random);
        for (int b = 0; b < 6; ++b) {
          const double own = 0.005 * (b + 1) * normal(random);
          made.results.push_back(
              OneFigure(std::to_string(b), hour, 100 * std::exp(change * b + shared + own)));
        }
      }
      return made;
    };
    const double truth = 100 * std::expm1(0.025);
    const int trials = Trials(150);
    double covered = 0;
    for (int trial = 0; trial < trials; ++trial) {
      const ComparisonInput input{
          side(suite.runs, 0), {side(suite.runs, 0.01)}, {side(suite.history, 0)}};
      const GeometricMean mean = Compare(input, {}).means.at(0);
      covered += mean.low <= truth && truth <= mean.high ? 1 : 0;
    }
    fmt::print("{}: {} of {} intervals hold the truth\n", suite.name, covered, trials);
    EXPECT_NEAR(covered / trials, 0.945, 0.045) << suite.name;
  }
}

TEST(GeometricMeanTest, OnRealGpusItsIntervalHoldsZero) {
  const auto file = RecordedFile("gpu/gated-quiet.jsonl");
  if (!file) GTEST_SKIP() << "BENCHWATCH_TEST_DATA is not set";
  const Results all = Parsed(ReadTextFile(*file));
  for (const bool host_copies : {false, true}) {
    Results runs = all;
    std::erase_if(runs, [&](const Measurement& run) {
      return !host_copies &&
             (run.key.benchmark.ends_with("64MiB") || run.key.benchmark == "launch-and-sync");
    });
    const std::ptrdiff_t suite = std::ssize(runs) / 181;
    double trials = 0;
    double covered = 0;
    for (auto start = runs.begin(); runs.end() - start >= 10 * suite;
         start += Stride(5) * suite, ++trials) {
      const ComparisonInput input{{"a", {start, start + 5 * suite}},
                                  {{"b", {start + 5 * suite, start + 10 * suite}}}};
      const GeometricMean mean = Compare(input, {}).means.at(0);
      covered += mean.low <= 0 && 0 <= mean.high ? 1 : 0;
    }
    fmt::print("{} benchmarks: {} of {} intervals hold zero\n", suite, covered, trials);
    EXPECT_GE(covered / trials, host_copies ? 0.7 : 0.85);
  }
}

// Hosts with two cards, measured for 24 hours. The first few get driver 560 after hour 11.
struct SimulatedFleet {
  int hosts = 6;
  int changed = 2;
  // The factor on the time of one run.
  std::function<double(int host, int card, int hour, bool is_new)> factor;

  [[nodiscard]] Results Runs() const {
    Results runs;
    for (int slot = 0; slot < hosts * 2 * 24; ++slot) {
      const int host = slot / 48;
      const int card = slot / 24 % 2;
      const int hour = slot % 24;
      const bool is_new = host < changed && hour > 11;
      // The cards differ by far more than the driver does.
      Measurement run =
          OneFigure("gemm", hour, (100 + 7 * host + 3 * card) * factor(host, card, hour, is_new));
      run.key.host = fmt::format("n{}", host);
      run.key.device = fmt::format("GPU-{}", card);
      run.environment = {{"driver", is_new ? "560.35.03" : "550.90.07"}};
      runs.push_back(std::move(run));
    }
    return runs;
  }
};

ComparisonInput CanaryOf(Results runs) {
  return SplitCanary(std::move(runs),
                     {{"old", {{"driver", "550.90"}}}, {"new", {{"driver", "560.35"}}}}, 10);
}

std::string CanaryText(Results runs, ExitStatus expected) {
  const ComparisonInput input = CanaryOf(std::move(runs));
  const ComparisonReport report = Compare(input, {.method = Method::kCanary});
  EXPECT_EQ(StatusOf(report), expected) << RenderConsole(report);
  return RenderConsole(report) + RenderMarkdown(report);
}

TEST(CanaryTest, ReadsTheDriversOwnChangeWhileTheWholeFleetMoves) {
  const auto fleet = [](double driver) {
    return SimulatedFleet{
        .factor = [=](int, int, int hour,
                      bool is_new) { return (hour > 11 ? 1.03 : 1) * (is_new ? driver : 1); }}
        .Runs();
  };
  EXPECT_THAT(CanaryText(fleet(1.02), ExitStatus::kFinding),
              AllOf(HasSubstr("| gemm | **2.0% slower** |"),
                    HasSubstr("| 4 in 2 hosts | 3.00% slower in 4 hosts |"),
                    HasSubstr("driver: 550.90.07 -> 560.35.03")));
  EXPECT_THAT(CanaryText(fleet(0.95), ExitStatus::kFine), HasSubstr("| gemm | 5.0% faster |"));
  EXPECT_THAT(CanaryText(fleet(1), ExitStatus::kFine), HasSubstr("| gemm | no significant change"));
}

TEST(CanaryTest, IsNotMisledByAMachineOfTheControlThatChanged) {
  SimulatedFleet fleet{
      .factor = [](int host, int, int hour, bool) { return host == 2 && hour > 11 ? 0.7 : 1; }};
  EXPECT_THAT(CanaryText(fleet.Runs(), ExitStatus::kFine), HasSubstr("0.00% in 3 hosts"));
  fleet.hosts = 3;
  EXPECT_THAT(CanaryText(fleet.Runs(), ExitStatus::kNoVerdict),
              HasSubstr("mostly the control that moved"));
  Results runs = fleet.Runs();
  for (Measurement& run : runs)
    run.environment["kernel"] = run.key.host == "n2" && run.time > kStart + 11h ? "6.8" : "6.1";
  EXPECT_THAT(CanaryText(runs, ExitStatus::kFine),
              HasSubstr("No untouched machine ran 1 benchmark"));
}

TEST(CanaryTest, FindsOneSlowCardAWrongAnswerAndACardThatHasGone) {
  SimulatedFleet fleet{
      .hosts = 16, .changed = 12, .factor = [](int host, int card, int, bool is_new) {
        return is_new && host == 3 && card == 1 ? 1.1 : 1;
      }};
  EXPECT_THAT(CanaryText(fleet.Runs(), ExitStatus::kFinding),
              AllOf(HasSubstr("10% slower"), HasSubstr("only on n3 GPU-1")));
  Results runs = fleet.Runs();
  std::erase_if(runs, [](const Measurement& run) {
    return run.key.host == "n3" && run.key.device == "GPU-1" && run.time > kStart + 11h;
  });
  EXPECT_THAT(CanaryText(runs, ExitStatus::kFine), HasSubstr("missing: no run on n3 GPU-1"));
  runs[23].outcome = Outcome::kWrong;
  EXPECT_THAT(CanaryText(runs, ExitStatus::kFinding), HasSubstr("**wrong**"));
}

TEST(CanaryTest, StaysQuietAndFindsTwoPercentInSeededSimulations) {
  std::mt19937_64 random(17);
  std::normal_distribution<double> normal;
  const int trials = Trials(60);
  double false_alarms = 0;
  double found = 0;
  double covered = 0;
  double sum = 0;
  for (int trial = 0; trial < trials; ++trial) {
    // The fleet drifts together by 0.5% an hour, and each host by 0.05% more. A host's cards share
    // a noise of 0.3%, and each has as much of its own.
    std::map<std::pair<int, int>, double> shared;
    std::vector<double> drifts(6);
    double fleet_drift = 0;
    for (int hour = 0; hour < 24; ++hour) {
      fleet_drift += 0.005 * normal(random);
      for (int host = 0; host < 6; ++host) {
        drifts[host] += 0.0005 * normal(random);
        shared[{host, hour}] = fleet_drift + drifts[host] + 0.003 * normal(random);
      }
    }
    const auto factor = [&](int host, int, int hour, bool) {
      return std::exp(shared[{host, hour}] + 0.003 * normal(random));
    };
    ComparisonInput input = CanaryOf(SimulatedFleet{.factor = factor}.Runs());
    const auto judge = [&input] {
      return Compare(input, {.method = Method::kCanary}).comparisons.at(0);
    };
    false_alarms += judge().verdict == Conclusion::kRegression ? 1 : 0;
    for (Measurement& run : input.candidates[0].results) run.samples[0] *= 1.02;
    const Comparison slower = judge();
    const Evidence& evidence = *slower.evidence;
    found += slower.verdict == Conclusion::kRegression ? 1 : 0;
    covered += evidence.after_low <= 1.02 * evidence.before &&
                       1.02 * evidence.before <= evidence.after_high
                   ? 1
                   : 0;
    sum += *slower.change_percent();
  }
  fmt::print(
      "of {} canaries, {} false alarms; 2% found in {}, in the interval of {}, read as {:.3f}%\n",
      trials, false_alarms, found, covered, sum / trials);
  EXPECT_LE(false_alarms / trials, 0.04);
  EXPECT_GE(found / trials, 0.85);
  EXPECT_GE(covered / trials, 0.9);
  EXPECT_NEAR(sum / trials, 2, 0.1);
}

std::string HashOf(int commit) { return fmt::format("{:04x}abcdef", commit); }

// The main branch has 40 commits. It is measured once at each, but for those whose level is 0, and
// the newest is measured first.
struct MainBranch {
  std::function<double(int commit)> level;
  int commits = 40;
  double rerun = 0;  // Unless 0, the merge base is measured first of all, and lately at this level.

  [[nodiscard]] std::string Check(int base, double fresh, ExitStatus expected) const {
    ComparisonInput input{{"main"}, {{"branch", {OneFigure("gemm", 100, fresh)}}}};
    Ancestry::Facts facts{.base = HashOf(base)};
    for (int commit = 0; commit < commits; ++commit) {
      if (commit < base) facts.earlier.insert(facts.earlier.begin(), HashOf(commit));
      if (commit > base) facts.later.push_back(HashOf(commit));
      if (level(commit) == 0) continue;
      Measurement run =
          OneFigure("gemm", commits - commit, level(commit) * (1 + 0.001 * (commit % 3 - 1)));
      run.commit = HashOf(commit).substr(0, commit % 2 == 0 ? 7 : 10);
      if (commit == base && rerun > 0) {
        run.time = kStart;
        input.reference.results.emplace_back(OneFigure("gemm", 99, rerun)).commit = run.commit;
      }
      input.reference.results.push_back(std::move(run));
    }
    ComparisonSettings settings{.method = Method::kBaseline, .false_discovery_rate = 0.01};
    PlaceAtMergeBase(Ancestry(facts), input, settings);
    const ComparisonReport report = Compare(input, settings);
    EXPECT_EQ(StatusOf(report), expected) << "at " << base << "\n" << RenderPullRequest(report);
    return RenderPullRequest(report);
  }
};

TEST(MergeBaseTest, AnUnchangedBranchPassesAndASlowerOneFailsWhereverMainMoved) {
  for (const double after : {89.0, 98.0, 102.0, 112.0}) {
    for (const int step : {20, 38, 39}) {
      const MainBranch main{[=](int commit) { return commit < step ? 100 : after; }};
      for (const int base : {10, step - 1, step, 39}) {
        EXPECT_THAT(main.Check(base, main.level(base), ExitStatus::kFine),
                    StartsWith("## Benchmarks: no regression\n"));
        EXPECT_THAT(main.Check(base, 1.04 * main.level(base), ExitStatus::kFinding),
                    HasSubstr("at the merge base " + HashOf(base)));
      }
    }
  }
}

TEST(MergeBaseTest, AMachineThatHasDriftedSinceTheBaseIsNotBlamedOnTheBranch) {
  MainBranch main{[](int commit) { return 100 + 0.5 * std::clamp(commit - 20, 0, 30); }, 80};
  EXPECT_THAT(main.Check(20, 115, ExitStatus::kNoVerdict), HasSubstr("machine may have changed"));
  EXPECT_THAT(main.Check(20, 130, ExitStatus::kFinding), HasSubstr("slower"));
  // A rerun of the merge base tells whether it was the machine or many small commits.
  main.rerun = 115;
  EXPECT_THAT(main.Check(20, 115, ExitStatus::kFine), HasSubstr("no regression"));
  main.rerun = 100;
  EXPECT_THAT(main.Check(20, 115, ExitStatus::kFinding), HasSubstr("15% slower"));
}

TEST(MergeBaseTest, ACommitThatSlowedMainSinceTheBaseExcusesNoLossOfTheBranch) {
  const MainBranch main{[](int commit) { return commit < 30 ? 100 : 112; }};
  EXPECT_THAT(main.Check(20, 112, ExitStatus::kFinding), HasSubstr("has since moved"));
}

TEST(MergeBaseTest, OneSlowRunOfTheBaseHidesNoLossAndMakesNoGain) {
  const MainBranch main{[](int commit) { return commit == 39 ? 120 : 100; }};
  EXPECT_THAT(main.Check(39, 100, ExitStatus::kFine), Not(HasSubstr("improvement")));
  EXPECT_THAT(main.Check(39, 110, ExitStatus::kNoVerdict), HasSubstr("measure the merge base"));
}

TEST(MergeBaseTest, ABaseThatWasNeverMeasuredIsJudgedByItsNeighbours) {
  const MainBranch main{[](int commit) { return commit % 4 != 0 ? 0 : (commit < 30 ? 100 : 112); }};
  EXPECT_THAT(
      main.Check(22, 104, ExitStatus::kFinding),
      HasSubstr("not measured for 1 benchmark, so the reference is 0014abc (2 commits earlier)"));
  // The step is between the neighbours, so it may be before the base or after it.
  EXPECT_THAT(main.Check(30, 100, ExitStatus::kFine), HasSubstr("no regression"));
  EXPECT_THAT(main.Check(30, 112, ExitStatus::kNoVerdict), HasSubstr("both 100.0 and 112.1 us"));
  EXPECT_THAT(main.Check(30, 120, ExitStatus::kFinding), HasSubstr("7.0% slower"));
  const MainBranch young{[](int commit) { return commit < 10 ? 0 : (commit < 30 ? 100 : 80); }};
  EXPECT_THAT(young.Check(7, 100, ExitStatus::kFine), HasSubstr("(3 commits later)"));
}

TEST(MergeBaseTest, OnRealGpusOneFreshRunSeldomFailsAndShowsTwoPercent) {
  const auto file = RecordedFile("gpu/gated-quiet.jsonl");
  if (!file) GTEST_SKIP() << "BENCHWATCH_TEST_DATA is not set";
  Results all = Parsed(ReadTextFile(*file));
  for (std::size_t i = 0; i < all.size(); ++i) all[i].commit = HashOf(static_cast<int>(i / 8));
  std::map<ExitStatus, int> unchanged;
  std::map<ExitStatus, int> slower;
  int checks = 0;
  for (int base = 19; base < 180; base += Stride(23), ++checks) {
    for (const bool is_slower : {false, true}) {
      const auto fresh = all.begin() + 8 * (base + 1);
      ComparisonInput input{{"main", {all.begin(), fresh}}, {{"branch", {fresh, fresh + 8}}}};
      for (Measurement& run : input.candidates[0].results) {
        for (double& sample : run.samples)
          sample *= is_slower && run.key.benchmark == "gemm-f32-4096" ? 1.02 : 1;
      }
      ComparisonSettings settings{.method = Method::kBaseline, .false_discovery_rate = 0.01};
      PlaceAtMergeBase(Ancestry({.base = HashOf(base), .is_partial = true}), input, settings);
      ++(is_slower ? slower : unchanged)[StatusOf(Compare(input, settings))];
    }
  }
  fmt::print("of {} checks, {} failed and {} had no verdict unchanged; {} failed with a slowdown\n",
             checks, unchanged[ExitStatus::kFinding], unchanged[ExitStatus::kNoVerdict],
             slower[ExitStatus::kFinding]);
  EXPECT_GE(unchanged[ExitStatus::kFine], checks - 1 - checks / 40);
  EXPECT_EQ(slower[ExitStatus::kFinding], checks);
}

}  // namespace
}  // namespace benchwatch::versions_test
