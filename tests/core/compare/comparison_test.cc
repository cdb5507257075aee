#include <cmath>
#include <numeric>

#include "core/base/text.h"
#include "core/compare/gate.h"
#include "core/report/comparison/renderings.h"
#include "tests/support/samples.h"

namespace benchwatch::comparison_test {
namespace {

using Kind = ComparisonSettings::Method;

std::vector<double> Range(double first, std::size_t count) {
  std::vector<double> values(count);
  std::iota(values.begin(), values.end(), first);
  return values;
}

Measurement RunOf(const std::string& benchmark, std::vector<double> samples,
                  const std::string& unit = "us") {
  return {.key = {benchmark}, .unit = unit, .samples = std::move(samples)};
}

// Runs of one figure each, which scatter by 0.1%.
std::vector<Measurement> RunsAt(double level, int count, const std::string& unit = "us") {
  std::vector<Measurement> runs;
  runs.reserve(count);
  for (int i = 0; i < count; ++i)
    runs.push_back(RunOf("b", {level * (1 + 0.001 * (i % 3 - 1))}, unit));
  return runs;
}

Comparison Only(std::vector<Measurement> before, std::vector<Measurement> after,
                Kind method = Kind::kRuns, std::vector<Measurement> history = {}) {
  const ComparisonInput input{
      {"a", std::move(before)}, {{"b", std::move(after)}}, {{"h", std::move(history)}}};
  return Compare(input, {.method = method}).comparisons.at(0);
}

void SlowDown(Side& side, const std::string& benchmark, double factor) {
  for (Measurement& run : side.results) {
    for (double& sample : run.samples) sample *= run.key.benchmark == benchmark ? factor : 1;
  }
}

TEST(Mood, GivesSciPysPValues) {
  const auto p = [](const std::vector<double>& a, const std::vector<double>& b) {
    return TestSamples({a}, {b}).p_value;
  };
  EXPECT_NEAR(p(Range(10, 10), Range(20, 10)), 5.699411623e-05, 1e-13);
  EXPECT_NEAR(p(Range(1, 10), Range(4, 10)), 0.3686882694, 1e-9);
  EXPECT_NEAR(p({1, 2, 2, 2, 3, 9}, {2, 2, 3, 3, 4, 5, 6, 7}), 0.4687165824, 1e-9);
  EXPECT_EQ(p({1}, {2}), 1);
  EXPECT_EQ(p({5, 5}, {5, 5}), 1);
}

TEST(Mood, SeesASlowdownThatLiesWhollyOnTheGrandMedian) {
  const Comparison one =
      Only({RunOf("b", std::vector(10, 5.0))}, {RunOf("b", std::vector(11, 6.0))}, Kind::kMood);
  EXPECT_EQ(one.verdict, Conclusion::kRegression);
  EXPECT_EQ(one.change_percent(), 20);
}

TEST(Mood, EqualMediansAreNoSlowdown) {
  std::vector<double> skewed(51, 5);
  skewed.resize(100, 9);
  EXPECT_EQ(Only({RunOf("b", std::vector(100, 5.0))}, {RunOf("b", skewed)}, Kind::kMood).verdict,
            Conclusion::kChanged);
}

TEST(Runs, MatchSciPysTTestOnLogarithms) {
  const Evidence evidence = TestRuns({{100}, {103}, {98}}, {{108}, {104}, {110}, {107}}, {});
  // scipy.stats.ttest_ind(log([100, 103, 98]), log([108, 104, 110, 107]))
  EXPECT_NEAR(evidence.p_value, 0.015091924392808544, 1e-9);
  EXPECT_LT(evidence.after_low, evidence.after);
  EXPECT_GT(evidence.after_low, evidence.before);
}

TEST(Runs, FindOnePercentInEitherDirectionAndUnit) {
  EXPECT_EQ(Only(RunsAt(100, 5), RunsAt(0.101, 5, "ms")).verdict, Conclusion::kRegression);
  EXPECT_EQ(Only(RunsAt(100, 5, "GB/s"), RunsAt(101, 5, "GB/s")).verdict, Conclusion::kImprovement);
  EXPECT_EQ(Only(RunsAt(-100, 5), RunsAt(-90, 5)).verdict, Conclusion::kRegression);
  EXPECT_EQ(Only(RunsAt(0, 5), RunsAt(0, 5)).verdict, Conclusion::kUnchanged);
}

TEST(Runs, IgnoreWhatIsCertainButTiny) {
  EXPECT_FALSE(Only(RunsAt(100, 50), RunsAt(100.3, 50)).significant);
}

TEST(Runs, DoNotTrustTwoRunsThatHappenToAgree) {
  EXPECT_FALSE(Only({RunOf("b", {100}), RunOf("b", {100})}, {RunOf("b", {100.6})}).significant);
}

TEST(Runs, OneRunASideIsWeakUnlessHistoryTellsOfTheNoise) {
  const Measurement before = RunOf("b", Range(1000, 20));
  const Measurement after = RunOf("b", Range(1030, 20));
  const Comparison alone = Only({before}, {after});
  EXPECT_TRUE(alone.significant && alone.evidence.value_or(Evidence()).weak);
  const Comparison calm = Only({before}, {after}, Kind::kRuns, RunsAt(1000, 12));
  EXPECT_TRUE(calm.significant && !calm.evidence.value_or(Evidence()).weak);
  EXPECT_FALSE(Only({before}, {after}, Kind::kRuns,
                    {RunOf("b", {950}), RunOf("b", {1060}), RunOf("b", {990}), RunOf("b", {1040})})
                   .significant);
}

TEST(Runs, FalseDiscoveriesAreControlledAcrossTheSuite) {
  EXPECT_THAT(QValues(std::vector{0.04, 0.001, 0.5, 0.03}),
              testing::Pointwise(testing::DoubleEq(), {0.04 * 4 / 3, 0.004, 0.5, 0.04 * 4 / 3}));
}

TEST(Baseline, IsTheLatestLevelAndAnOldStepIsNotNoise) {
  std::vector<Measurement> history = RunsAt(80, 30);
  for (const Measurement& run : RunsAt(100, 15)) history.push_back(run);
  EXPECT_EQ(Only(history, RunsAt(100.1, 1), Kind::kBaseline).verdict, Conclusion::kUnchanged);
  EXPECT_EQ(Only(history, RunsAt(102, 1), Kind::kBaseline).verdict, Conclusion::kRegression);
}

TEST(Runs, OnRealGpusFiveRunsASideStayQuietAndFindOnePercent) {
  const auto file = RecordedFile("gpu/gated-quiet.jsonl");
  if (!file) GTEST_SKIP() << "BENCHWATCH_TEST_DATA is not set";
  const std::vector<Measurement> all = Parsed(ReadTextFile(*file));
  constexpr std::ptrdiff_t kSide = 5 * 8;
  double on_device = 0;
  double flagged = 0;
  double slowed = 0;
  double found = 0;
  for (auto start = all.begin(); all.end() - start >= 2 * kSide; start += 8) {
    ComparisonInput input{{"a", {start, start + kSide}},
                          {{"b", {start + kSide, start + 2 * kSide}}}};
    const ComparisonReport quiet = Compare(input, {});
    for (const Comparison& one : quiet.comparisons) {
      const std::string& name = quiet.benchmarks[one.benchmark].labels.brief;
      if (name.ends_with("64MiB") || name == "launch-and-sync") continue;
      ++on_device;
      flagged += one.significant ? 1 : 0;
    }
    for (const std::string name :
         {"d2d-512MiB", "kernel-copy-512MiB", "gemm-f32-4096", "gemm-bf16-8192"}) {
      ComparisonInput slower = input;
      SlowDown(slower.candidates[0], name, 1.01);
      const ComparisonReport report = Compare(slower, {});
      ++slowed;
      found +=
          static_cast<double>(std::ranges::count_if(report.comparisons, [&](const Comparison& one) {
            return report.benchmarks[one.benchmark].labels.brief == name &&
                   one.verdict == Conclusion::kRegression;
          }));
    }
  }
  std::printf("flagged %g of %g unchanged; found %g of %g slowdowns\n", flagged, on_device, found,
              slowed);
  EXPECT_LE(flagged / on_device, 0.02);
  EXPECT_GE(found / slowed, 0.95);
}

TEST(Baseline, OnRealGpusOneFreshRunSeldomFailsAndShowsTwoPercent) {
  const auto file = RecordedFile("gpu/gated-quiet.jsonl");
  if (!file) GTEST_SKIP() << "BENCHWATCH_TEST_DATA is not set";
  const std::vector<Measurement> all = Parsed(ReadTextFile(*file));
  const auto fails = [](const ComparisonInput& input) {
    return StatusOf(Compare(input, {.method = Kind::kBaseline, .false_discovery_rate = 0.01})) ==
           ExitStatus::kFinding;
  };
  int checks = 0;
  int failed = 0;
  int found = 0;
  for (auto fresh = all.begin() + 20 * 8; fresh != all.end(); fresh += 8, ++checks) {
    ComparisonInput input{{"main", {all.begin(), fresh}}, {{"branch", {fresh, fresh + 8}}}};
    failed += fails(input) ? 1 : 0;
    SlowDown(input.candidates[0], "gemm-f32-4096", 1.02);
    found += fails(input) ? 1 : 0;
  }
  std::printf("of %d checks, %d failed unchanged and %d with a slowdown\n", checks, failed, found);
  EXPECT_LE(failed, checks / 20);
  EXPECT_EQ(found, checks);
}

TEST(Baseline, OnRealGpusFiveFreshRunsSeldomHaveSlowRuns) {
  const auto file = RecordedFile("gpu/gated-quiet.jsonl");
  if (!file) GTEST_SKIP() << "BENCHWATCH_TEST_DATA is not set";
  const std::vector<Measurement> all = Parsed(ReadTextFile(*file));
  constexpr std::ptrdiff_t kSide = 5 * 8;
  int checks = 0;
  int blamed = 0;
  for (auto fresh = all.begin() + 20 * 8; all.end() - fresh >= kSide; fresh += 8, ++checks) {
    const ComparisonInput input{{"main", {all.begin(), fresh}}, {{"b", {fresh, fresh + kSide}}}};
    const ComparisonReport report =
        Compare(input, {.method = Kind::kBaseline, .false_discovery_rate = 0.01});
    blamed += std::ranges::any_of(report.comparisons,
                                  [](const Comparison& one) {
                                    return one.significant && one.evidence->slow_runs > 0;
                                  })
                  ? 1
                  : 0;
  }
  std::printf("of %d checks, %d failed for slow runs\n", checks, blamed);
  EXPECT_LE(blamed, checks / 50);
}

TEST(Matching, CountsNoBenchmarkTwiceAndNamesEachCandidate) {
  const ComparisonInput input{{"a", {RunOf("all", Range(10, 10)), RunOf("some", {1})}},
                              {{"b", {RunOf("all", Range(20, 10)), RunOf("some", {1})}},
                               {"c", {RunOf("all", Range(1, 10)), RunOf("new", {1})}}}};
  const ComparisonReport report = Compare(input, {.method = Kind::kMood});
  EXPECT_THAT(
      RenderMarkdown(report),
      AllOf(HasSubstr("- Compared: 1\n- Significant: 1\n- Insignificant: 0\n- Not compared: 2\n- "
                      "Reference only: 1\n- Candidate only: 1\n"),
            HasSubstr(
                "```diff\n-  68.97% | p=5.6994e-05 | 14.50 -> 24.50 us\n\tall in b\n+  62.07% |"),
            HasSubstr("\tall in c\n```")));
}

TEST(Matching, PairsDevicesAndSaysWhenTheMachineDiffers) {
  const auto on = [](const std::string& host, const std::string& device, double value) {
    return Measurement{.key = {.benchmark = "b", .host = host, .device = device},
                       .samples = {value}};
  };
  const ComparisonInput input{{"a", {on("x", "gpu0", 1), on("x", "gpu1", 2)}},
                              {{"b", {on("y", "gpu1", 2), on("y", "gpu0", 1)}}}};
  const ComparisonReport report = Compare(input, {});
  ASSERT_THAT(report.comparisons, SizeIs(2));
  EXPECT_EQ(report.comparisons[0].change_percent(), 0);
  EXPECT_THAT(RenderConsole(report), HasSubstr("The machines differ (host: x -> y)."));
  EXPECT_EQ(Compare(input, {.method = Kind::kBaseline}).counts.compared, 0);
}

TEST(Matching, PriorityPutsNamedProblemsFirstAndLeavesTheRestInOrder) {
  Side side;
  for (const char* size : {"1024", "64", "512"})
    side.results.push_back({.key = {"b", {{"n", size}}}, .samples = {1}});
  const ComparisonInput input{side, {side}};
  std::vector<std::string> order;
  for (const Benchmark& one : Compare(input, {.priorities = {"n=5", "b n=1024"}}).benchmarks)
    order.push_back(one.labels.brief);
  EXPECT_THAT(order, ElementsAre("b n=1024", "b n=64", "b n=512"));
}

TEST(Renderings, OnlyResourcesThatBothSidesGiveCanChange) {
  ComparisonInput input{{"a", {RunOf("b", {1})}}, {{"b", {RunOf("b", {1})}}}};
  input.reference.results[0].counters = {{"sgpr", 96}, {"vgpr", 128}, {"lds_bytes", 32768}};
  input.candidates[0].results[0].counters = {
      {"sgpr", 98}, {"vgpr", 120}, {"agpr", 4}, {"lds_bytes", 65536}};
  EXPECT_THAT(RenderResourceMarkdown(Compare(input, {})),
              HasSubstr("\n- SGPR: 96 -> 98 (+2) | VGPR: 128 -> 120 (-8) | LDS: 32768 -> 65536 "
                        "bytes (+32768)\n"));
}

TEST(Renderings, AWrongResultIsAFindingEvenWithoutAReference) {
  const ComparisonInput input{{"a", RunsAt(1, 3)}, {{"b", Parsed(Fixture("rrperf.yaml"))}}};
  const ComparisonReport report = Compare(input, {});
  EXPECT_EQ(StatusOf(report), ExitStatus::kFinding);
  for (const std::string& text :
       {RenderConsole(report), RenderMarkdown(report), RenderPullRequest(report),
        RenderEmailHtml(report), RenderHtml(report, {})}) {
    EXPECT_THAT(text, HasSubstr("wrong: the output differs"));
  }
}

TEST(Renderings, NamesStayText) {
  const std::string name = "</script><img src=x onerror='1'>|@all\n```\x1b[2J";
  ComparisonInput input{{name, {RunOf(name, Range(10, 10), name)}},
                        {{name, {RunOf(name, Range(20, 10), name)}}}};
  input.candidates[0].results[0].key.host = name;
  const ComparisonReport report = Compare(input, {});
  for (const std::string& text :
       {RenderHtml(report, {}), RenderEmailHtml(report), RenderPullRequest(report)}) {
    EXPECT_THAT(text, AllOf(Not(HasSubstr("<img src=x")), HasSubstr("&lt;img src=x")));
  }
  EXPECT_THAT(RenderPullRequest(report), AllOf(Not(HasSubstr("@all")), HasSubstr("\\|@")));
  EXPECT_THAT(RenderConsole(report), Not(HasSubstr("\x1b")));
  const std::string markdown = RenderMarkdown(report);
  EXPECT_EQ(std::ranges::count_if(Lines(markdown),
                                  [](std::string_view line) { return line.starts_with("```"); }),
            2);
}

TEST(Renderings, APullRequestsCommentHasRoomForAnySuite) {
  ComparisonInput input{{"main"}, {{"b"}}};
  for (int i = 0; i < 3000; ++i) {
    input.reference.results.push_back(RunOf("benchmark " + std::to_string(i), Range(10, 10)));
    input.candidates[0].results.push_back(
        RunOf("benchmark " + std::to_string(i), Range(10 + 10 * (i % 2), 10)));
  }
  EXPECT_THAT(RenderPullRequest(Compare(input, {})),
              AllOf(StartsWith("## Benchmarks: 1500 regressions"), SizeIs(testing::Lt(65'536))));
}

}  // namespace
}  // namespace benchwatch::comparison_test
