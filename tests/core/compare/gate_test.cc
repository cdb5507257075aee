// What a comparison says about cards, and about whatever it could not judge.

#include "core/compare/gate.h"

#include <fmt/core.h>

#include "core/base/text.h"
#include "core/compare/baseline_scope.h"
#include "core/compare/cards.h"
#include "core/report/comparison/phrases.h"
#include "core/report/comparison/renderings.h"
#include "tests/support/helpers.h"

namespace benchwatch::gate_test {
namespace {

using Method = ComparisonSettings::Method;
using Results = std::vector<Measurement>;

// Hourly runs of one figure each, which scatter by 0.1%.
Results Hourly(const std::string& benchmark, double level, int count = 6,
               const std::string& unit = "us") {
  Results runs;
  for (int hour = 0; hour < count; ++hour) {
    runs.push_back({.key = {.benchmark = benchmark, .host = "rig"},
                    .unit = unit,
                    .time = kStart + std::chrono::hours(hour),
                    .run = fmt::format("r{}", hour),
                    .samples = {level * (1 + 0.001 * (hour % 3 - 1))}});
  }
  return runs;
}

Results operator+(Results a, const Results& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

// A machine with a card at each of `levels`, named as in "GPU-x3".
Results ComparedMachine(const std::string& host, const std::vector<double>& levels, int count = 6) {
  Results all;
  for (std::size_t card = 0; card < levels.size(); ++card) {
    for (Measurement run : Hourly("gemm", levels[card], count)) {
      run.key.host = host;
      run.key.device = fmt::format("GPU-{}{}", host, card);
      run.environment["gpu"] = "H100";
      all.push_back(run);
    }
  }
  return all;
}

Results Pooled(Results runs) {
  for (Measurement& run : runs) {
    run.environment["host"] = std::exchange(run.key.host, "ci");
    run.environment["device"] = std::exchange(run.key.device, "H100");
  }
  return runs;
}

std::vector<double> EightCards(std::optional<std::size_t> slow = {}) {
  std::vector<double> levels(8, 100);
  if (slow) levels[*slow] = 200;
  return levels;
}

ComparisonInput Between(Results reference, Results candidate) {
  return {{"main", std::move(reference)}, {{"branch", std::move(candidate)}}};
}

std::vector<std::string> EveryFormat(const ComparisonReport& report) {
  return {RenderConsole(report),   RenderMarkdown(report),   RenderResourceMarkdown(report),
          RenderGemmTable(report), RenderEmailHtml(report),  RenderHtml(report, {}),
          ToJson(report).Dump(),   RenderPullRequest(report)};
}

std::vector<std::string> Told(const Comparisons& comparisons, const ComparisonReport& report) {
  std::vector<std::string> lines;
  for (const Comparison* one : comparisons)
    lines.push_back(NameOf(*one, report) + ": " + DescribeVerdict(*one, report));
  return lines;
}

std::vector<std::string> Changes(const ComparisonInput& input, Method method = Method::kRuns) {
  const ComparisonReport report = Compare(input, {.method = method});
  return Told(SignificantChanges(report), report);
}

std::vector<std::string> Missing(const ComparisonInput& input, Method method = Method::kRuns) {
  const ComparisonReport report = Compare(input, {.method = method});
  return Told(Select(report.missing), report);
}

TEST(Cards, OneSlowCardOfEightIsNamedWithItsOwnLoss) {
  const Results reference = ComparedMachine("x", EightCards());
  const Results other = ComparedMachine("y", EightCards(5));
  EXPECT_THAT(Changes(Between(reference, ComparedMachine("x", EightCards(5)))),
              ElementsAre("gemm on x GPU-x5: 100% slower"));
  EXPECT_THAT(Changes(Between(reference, other)), ElementsAre("gemm on y GPU-y5: 100% slower"));
  for (const Method method : {Method::kRuns, Method::kBaseline}) {
    EXPECT_THAT(Changes(Between(Pooled(reference), Pooled(other)), method),
                ElementsAre("gemm on y GPU-y5: 100% slower"));
  }
}

TEST(Cards, EachCandidateHasItsOwn) {
  ComparisonInput input =
      Between(ComparedMachine("x", {100, 100}), ComparedMachine("y", {100, 150}));
  input.candidates.push_back({"third", ComparedMachine("z", {120, 100})});
  EXPECT_THAT(Changes(input), ElementsAre("gemm on y GPU-y1 in branch: 50% slower",
                                          "gemm on z GPU-z0 in third: 20% slower"));
  EXPECT_THAT(Missing(input), IsEmpty());
}

TEST(Cards, ASlowCardInTheReferenceIsNamedAndHidesNothing) {
  const ComparisonInput input =
      Between(ComparedMachine("x", EightCards(2)), ComparedMachine("y", EightCards(5)));
  EXPECT_THAT(Changes(input), ElementsAre("gemm on y GPU-y5: 100% slower"));
  EXPECT_THAT(RenderConsole(Compare(input, {})), HasSubstr("gemm on x GPU-x2 (100% slower)"));
}

TEST(Cards, TheSameCardsInAPoolAreEachHeldToThemselves) {
  const Results runs = Pooled(ComparedMachine("x", EightCards(2)));
  EXPECT_THAT(Changes(Between(runs, runs)), IsEmpty());
}

TEST(Cards, TheUsualDifferenceBetweenCardsIsNoChangeHoweverOftenItIsMeasured) {
  EXPECT_THAT(Changes(Between(ComparedMachine("x", {99, 101, 100, 98.5}, 30),
                              ComparedMachine("y", {101.2, 99, 100, 101}, 30))),
              IsEmpty());
}

TEST(Cards, SingleRunsOnMachinesThatComeAndGoAreRepeatsWhileTheyAgree) {
  const auto input = [](double last) {
    return Between(Pooled(ComparedMachine("x", {100}, 20)),
                   Pooled(ComparedMachine("a", {110}, 1) + ComparedMachine("b", {110}, 1) +
                          ComparedMachine("c", {last}, 1)));
  };
  EXPECT_THAT(Changes(input(110), Method::kBaseline), ElementsAre("gemm: 9.9% slower"));
  EXPECT_THAT(Changes(input(200), Method::kBaseline),
              testing::Contains("gemm on c GPU-c0: 100% slower"));
}

TEST(Cards, AnAbsentCardIsNamedOrElseCounted) {
  const Results three = ComparedMachine("x", {100, 100, 100});
  const Results two = ComparedMachine("x", {100, 100});
  const Results elsewhere = ComparedMachine("y", {100, 100});
  EXPECT_THAT(Missing(Between(three, two)), ElementsAre("gemm on x GPU-x2: missing"));
  EXPECT_THAT(Missing(Between(Pooled(three), Pooled(two)), Method::kBaseline),
              ElementsAre("gemm on x GPU-x2: missing"));
  const auto counted =
      ElementsAre("gemm on y: missing: results for 2 cards, where the reference has 3");
  EXPECT_THAT(Missing(Between(three, elsewhere)), counted);
  EXPECT_THAT(Missing(Between(Pooled(three), Pooled(elsewhere)), Method::kBaseline), counted);
  EXPECT_THAT(Missing(Between(Pooled(ComparedMachine("a", {100}) + ComparedMachine("b", {100})),
                              Pooled(ComparedMachine("c", {100})))),
              IsEmpty());
}

TEST(Cards, APoolIsNeverCalledAMachine) {
  ComparisonInput input =
      Between(Pooled(ComparedMachine("x", {100})), Pooled(ComparedMachine("y", {100})));
  for (Measurement& run : input.reference.results) run.environment.clear();
  MarkPools(input, "");
  const ComparisonReport report = Compare(input, {.method = Method::kBaseline});
  EXPECT_THAT(report.machine_changes, IsEmpty());
  EXPECT_THAT(RenderEmailHtml(report), AllOf(HasSubstr("1. unknown"), HasSubstr("2. y")));
}

TEST(Gate, EveryFormatNamesWhatIsMissingAndGivesNoAllClear) {
  const ComparisonInput input =
      Between(Hourly("kept", 10) + Hourly("vanished", 77), Hourly("kept", 10));
  const ComparisonReport report = Compare(input, {});
  EXPECT_THAT(EveryFormat(report),
              testing::Each(AllOf(HasSubstr("vanished"), HasSubstr("missing"), HasSubstr("77"),
                                  Not(HasSubstr("no regression")), Not(HasSubstr("No signif")))));
  EXPECT_THAT(RenderPullRequest(report), StartsWith("## Benchmarks: 1 missing, 1 unchanged\n"));
  EXPECT_EQ(StatusOf(report), ExitStatus::kFine);
  EXPECT_EQ(StatusOf(Compare(input, {.fail_on_missing = true})), ExitStatus::kFinding);
}

TEST(Gate, ASkippedBenchmarkIsNotJudgedAndFailsAsMissing) {
  ComparisonInput input =
      Between(Hourly("a", 10) + Hourly("b", 10), Hourly("a", 10) + Hourly("b", 10, 1));
  input.candidates[0].results.back().outcome = Outcome::kSkipped;
  EXPECT_EQ(Compare(input, {}).counts.unjudged, 1);
  EXPECT_EQ(StatusOf(Compare(input, {})), ExitStatus::kFine);
  EXPECT_EQ(StatusOf(Compare(input, {.fail_on_missing = true})), ExitStatus::kFinding);
  EXPECT_EQ(StatusOf(Compare(input, {.fail_on_unjudged = true})), ExitStatus::kNoVerdict);
}

TEST(Gate, WrongAndUnjudgedResultsAreNotInsignificantAndShowTheirFigures) {
  ComparisonInput input =
      Between(Hourly("same", 10) + Hourly("lone", 100, 1) + Hourly("bad", 50),
              Hourly("same", 10) + Hourly("lone", 10'000, 1) + Hourly("bad", 42, 1));
  input.candidates[0].results.back().outcome = Outcome::kWrong;
  const ComparisonReport report = Compare(input, {});
  EXPECT_THAT(RenderMarkdown(report),
              HasSubstr("- Compared: 3\n- Significant: 0\n- Insignificant: 1\n- Wrong: 1\n"
                        "- Not judged: 1\n"));
  EXPECT_THAT(EveryFormat(report), testing::Each(AllOf(HasSubstr("lone"), HasSubstr("9990"),
                                                       HasSubstr("wrong"), HasSubstr("41.9"))));
}

TEST(Gate, AGrossLossDoesNotPassForWantOfFigures) {
  const auto status = [](double level) {
    const ComparisonInput input = Between(Hourly("a", 10) + Hourly("lone", 100, 1),
                                          Hourly("a", 10) + Hourly("lone", level, 1));
    return StatusOf(Compare(input, {}));
  };
  EXPECT_EQ(status(103), ExitStatus::kFine);
  EXPECT_EQ(status(200), ExitStatus::kNoVerdict);
}

TEST(Gate, SamplesThatCouldNotHaveShownAChangeAreNotCalledUnchanged) {
  const auto verdict = [](std::vector<double> before, std::vector<double> after) {
    ComparisonInput input = Between(Hourly("b", 1, 1), Hourly("b", 1, 1));
    input.reference.results[0].samples = std::move(before);
    input.candidates[0].results[0].samples = std::move(after);
    return Compare(input, {.false_discovery_rate = 0.01}).comparisons.at(0).verdict;
  };
  EXPECT_EQ(verdict({100, 101}, {100, 101, 102, 103, 104, 105}), Conclusion::kUnjudged);
  EXPECT_EQ(verdict({100, 101, 102, 103}, {900, 901, 902, 903}), Conclusion::kUnjudged);
  EXPECT_EQ(verdict({100, 101, 102, 103}, {100, 101, 102, 104}), Conclusion::kUnchanged);
}

TEST(Gate, WhatOneCandidateLacksIsStillJudgedInAnother) {
  ComparisonInput input =
      Between(Hourly("a", 10) + Hourly("b", 10), Hourly("a", 10) + Hourly("b", 20));
  input.candidates.push_back({"third", Hourly("a", 10)});
  EXPECT_THAT(Changes(input), ElementsAre("b in branch: 100% slower"));
  EXPECT_THAT(Missing(input), ElementsAre("b in third: missing"));
  EXPECT_EQ(StatusOf(Compare(input, {})), ExitStatus::kFinding);
}

TEST(Gate, ABranchNeedNotHaveWhatMainHasDroppedOrMeasuresElsewhere) {
  Results daily = Hourly("daily", 10, 3);
  for (int day = 0; day < 3; ++day) daily[day].time = kStart + std::chrono::days(day - 2);
  ComparisonInput input =
      Between(Hourly("kept", 10, 12) + Hourly("lost", 10, 12) + Hourly("dropped", 10, 6) + daily +
                  ComparedMachine("far", {100}),
              Hourly("kept", 10, 1));
  NarrowBaseline(input);
  EXPECT_THAT(Missing(input, Method::kBaseline), ElementsAre("daily: missing", "lost: missing"));
  EXPECT_THAT(input.notes, ElementsAre(HasSubstr(": far."), HasSubstr(": dropped.")));
}

// One run at each of `levels`.
Results RunsAtLevels(const std::vector<double>& levels, const std::string& unit = "us") {
  Results runs = Hourly("b", 1, static_cast<int>(levels.size()), unit);
  for (std::size_t i = 0; i < runs.size(); ++i) runs[i].samples = {levels[i]};
  return runs;
}

TEST(Gate, ACandidatesOwnScatterDoesNotExcuseItsLoss) {
  for (const Method method : {Method::kRuns, Method::kBaseline}) {
    const auto changes = [method](const std::vector<double>& levels, const char* unit = "us") {
      return Changes(Between(Hourly("b", 100, 39, unit), RunsAtLevels(levels, unit)), method);
    };
    EXPECT_THAT(changes({150, 300}), ElementsAre("b: 112% slower"));
    EXPECT_THAT(changes({120, 150, 200}), ElementsAre("b: 53% slower"));
    EXPECT_THAT(changes({100, 200, 100, 200, 100, 200}), ElementsAre(HasSubstr("% slower")));
    EXPECT_THAT(changes({100, 100, 100, 100, 100, 100, 100, 100, 50, 50}, "GB/s"),
                ElementsAre("b: 50% slower in 2 of 10 runs"));
    EXPECT_THAT(changes({110, 110, 110, 50}), ElementsAre("b: 10% slower in 3 of 4 runs"));
  }
}

TEST(Gate, OneSlowRunIsNoRegressionButLeavesALargeLossUnjudged) {
  const auto status = [](const std::vector<double>& levels) {
    const ComparisonInput input =
        Between(Hourly("a", 10, 39) + Hourly("b", 100, 39), Hourly("a", 10) + RunsAtLevels(levels));
    return StatusOf(Compare(input, {.method = Method::kBaseline, .false_discovery_rate = 0.01}));
  };
  EXPECT_EQ(status({100, 100, 100, 100, 100, 200}), ExitStatus::kFine);
  EXPECT_EQ(status({100, 200}), ExitStatus::kNoVerdict);
}

TEST(Gate, SlowRunsThatTheReferenceHasTooAreNoise) {
  Results reference = Hourly("b", 100, 40);
  for (std::size_t i = 3; i < reference.size(); i += 7) reference[i].samples = {200};
  for (const Method method : {Method::kRuns, Method::kBaseline}) {
    EXPECT_THAT(
        Changes(Between(reference, RunsAtLevels({100, 200, 100, 100, 100, 100, 200, 100})), method),
        IsEmpty());
  }
}

TEST(Cards, ABadCardInAPoolsHistoryHidesNoLossAndIsHeldToItself) {
  for (const int first_bad_hour : {0, 16}) {
    Results history = ComparedMachine("x", EightCards(), 20);
    for (int hour = first_bad_hour; hour < 20; ++hour) history[3 * 20 + hour].samples[0] *= 2;
    const auto changes = [&history](const Results& fresh) {
      return Changes(Between(Pooled(history), Pooled(fresh)), Method::kBaseline);
    };
    EXPECT_THAT(changes(ComparedMachine("y", std::vector<double>(8, 130), 1)),
                AllOf(SizeIs(8), testing::Each(HasSubstr("30% slower"))));
    EXPECT_THAT(changes(ComparedMachine("x", EightCards(3), 1)), IsEmpty());
  }
}

TEST(Gate, ABenchmarkThatRunsEarlyInEachNightIsStillExpected) {
  for (const int nights : {1, 2, 5}) {
    ComparisonInput input = Between({}, Hourly("last", 10, 1));
    for (int night = 0; night < nights; ++night) {
      TimePoint time = kStart + std::chrono::days(night);
      for (Measurement run :
           Hourly("first", 10, 3) + Hourly("middle", 10, 3) + Hourly("last", 10, 3)) {
        run.time = time += 1min;
        input.reference.results.push_back(run);
      }
    }
    NarrowBaseline(input);
    EXPECT_THAT(Missing(input, Method::kBaseline),
                ElementsAre("first: missing", "middle: missing"));
    EXPECT_THAT(input.notes, IsEmpty());
  }
}

TEST(Gate, AHolidayDoesNotKeepADroppedBenchmarkExpected) {
  ComparisonInput input =
      Between(Hourly("kept", 10, 12) + Hourly("dropped", 10, 8), Hourly("kept", 10, 1));
  for (Measurement& run : input.reference.results) {
    if (run.time > kStart + 3h) *run.time += std::chrono::days(14);
  }
  NarrowBaseline(input);
  EXPECT_THAT(input.notes, ElementsAre(HasSubstr(": dropped.")));
}

TEST(Renderings, ALossReadsAlikeInATimeAndInARate) {
  const ComparisonInput input = Between(Hourly("rate", 100, 6, "GB/s") + Hourly("time", 100),
                                        Hourly("rate", 90, 6, "GB/s") + Hourly("time", 110));
  const ComparisonReport report = Compare(input, {});
  for (const std::string& text :
       {RenderConsole(report), RenderMarkdown(report), RenderPullRequest(report)}) {
    EXPECT_THAT(text, AllOf(HasSubstr("9.77% to 10.23% slower"),
                            HasSubstr("9.72% to 10.28% slower"), Not(HasSubstr("+"))));
  }
  EXPECT_THAT(RenderEmailHtml(report), AllOf(HasSubstr(">10.00% slower<"), Not(HasSubstr("+"))));
  for (const Json& one : ToJson(report)["comparisons"].Items())
    EXPECT_NEAR(one["percent_worse"].AsNumber(), 10, 1e-6);
}

TEST(Renderings, AllMarkdownFitsInACommentAndKeepsTheWorstLoss) {
  ComparisonInput input = Between({}, {});
  input.reference.name = input.candidates[0].name = std::string(50'000, '@');
  const auto add = [](Side& side, const Results& runs, double registers) {
    for (Measurement run : runs) {
      run.counters["vgpr"] = registers;
      side.results.push_back(run);
    }
  };
  for (int i = 0; i < 600; ++i) {
    const std::string name = fmt::format("{}{}", std::string(200, '#'), i);
    if (i % 6 != 0) add(input.reference, Hourly(name, 100, 3), 1);
    if (i % 6 != 1) add(input.candidates[0], Hourly(name, 70 + 10 * (i % 6), 3), 2);
    if (i % 6 == 4) input.candidates[0].results.back().outcome = Outcome::kWrong;
  }
  add(input.reference, Hourly("worst", 100, 3), 1);
  add(input.candidates[0], Hourly("worst", 900, 3), 1);
  const ComparisonReport report = Compare(input, {});
  const auto fits = AllOf(SizeIs(testing::Le(65'536)), HasSubstr("more, which do not fit here"));
  EXPECT_THAT(RenderMarkdown(report), AllOf(fits, HasSubstr("\tworst\n")));
  EXPECT_THAT(RenderResourceMarkdown(report), fits);
  EXPECT_THAT(RenderPullRequest(report), fits);
}

}  // namespace
}  // namespace benchwatch::gate_test
