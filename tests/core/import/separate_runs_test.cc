// Runs and benchmarks that differ stay apart, also when they are in one file.

#include <fmt/core.h>

#include "tests/support/samples.h"

namespace benchwatch::separate_runs_test {
namespace {

TEST(SeparateRuns, TwoRunsInOneLogHaveTheSameSeriesAndNamesOfTheirOwn) {
  for (const char* fixture :
       {"nccl.txt", "nccl.json", "rccl.csv", "rccl.json", "google.json", "google.csv",
        "google_console.txt", "nvbandwidth.txt", "nvbandwidth.json", "nvbench.json",
        "hyperfine.json", "pytest.json", "julia.json", "rocblas.txt", "hipblaslt.txt",
        "babelstream.txt", "transferbench.txt", "transferbench_presets.txt"}) {
    const std::vector<Measurement> once = Parsed(Fixture(fixture));
    const std::vector<Measurement> twice = Parsed(Fixture(fixture) + Fixture(fixture));
    ASSERT_THAT(twice, SizeIs(2 * once.size())) << fixture;
    for (std::size_t i = 0; i < once.size(); ++i) {
      const Measurement& second = twice[once.size() + i];
      EXPECT_EQ(Described({twice[i], second}), Described({once[i], once[i]})) << fixture;
      if (second.outcome != Outcome::kOk) continue;
      EXPECT_EQ(second.run, twice[i].run + "-2") << fixture;
    }
  }
}

TEST(SeparateRuns, RunsThatAnExpressionNamesKeepTheirNames) {
  const std::vector<Measurement> runs =
      Parsed("a 1\nb 2\n", {.regex = Regex(R"((?P<run>\w) (?P<value>\d))")});
  EXPECT_EQ(runs.at(1).run, "b");
}

TEST(SeparateRuns, TwoBenchmarksOfOneNameAreTwoSeriesWithAWarning) {
  const auto both = [](const char* file, const char* item) {
    const auto one = [&](int time) { return fmt::format(fmt::runtime(item), time); };
    return fmt::format(fmt::runtime(file), one(1), one(2));
  };
  for (const std::string& text :
       {both(R"({{"context": {{}}, "benchmarks": [{}, {}]}})",
             R"({{"name": "b", "family_index": {0}, "real_time": {0}, "time_unit": "s"}})"),
        both(R"({{"context": {{}}, "benchmarks": [{}, {}]}})",
             R"({{"name": "b", "repetition_index": 0, "real_time": {}, "time_unit": "s"}})"),
        both("Benchmark Time CPU Iterations\n{}{}", "b {0} s {0} s 10\n"),
        both("name,iterations,real_time,cpu_time,time_unit\n{}{}", "b,10,{0},{0},s\n"),
        both(R"({{"results": [{}, {}]}})", R"({{"command": "b", "times": [{}]}})"),
        both(R"({{"machine_info": {{}}, "benchmarks": [{}, {}]}})",
             R"({{"name": "b", "stats": {{"median": {}}}}})")}) {
    EXPECT_THAT(Described(Parsed(text)), ElementsAre("b: 1 s", "b occurrence=2: 2 s")) << text;
    EXPECT_THAT(Warnings(text), ElementsAre(HasSubstr("several benchmarks are named \"b\"")));
  }
}

TEST(SeparateRuns, RowsThatMayBeRepetitionsOrNamesakesGetAWarning) {
  const std::string text = R"({"context": {}, "benchmarks": [{"name": "b", "real_time": 1},
                                                             {"name": "b", "real_time": 9}]})";
  EXPECT_THAT(Described(Parsed(text)), ElementsAre("b: 1 9 ns"));
  EXPECT_THAT(Warnings(text), ElementsAre(HasSubstr("are taken as repetitions")));
}

TEST(SeparateRuns, RunsOfDifferentCardsThatShareASeriesGetAWarning) {
  const std::string first = Fixture("nvbandwidth.txt");
  EXPECT_THAT(Warnings(first + Edited(first, "Card B", "Card C")),
              ElementsAre(HasSubstr("runs on Card B and on Card C share a series")));
}

TEST(SeparateRuns, RowsOfOneRunWithDifferentCommitsGetAWarning) {
  EXPECT_THAT(Warnings("run,commit,value\n1,abc,5\n1,def,9\n"),
              ElementsAre(StartsWith("in.txt:3: this sample joins a run that has another commit")));
}

TEST(SeparateRuns, ALogOfSeveralToolsGivesTheResultsOfEach) {
  std::string log;
  std::vector<std::string> expected;
  for (const char* fixture :
       {"google_console.txt", "nccl.txt", "babelstream.txt", "rocblas.txt", "hyperfine.json"}) {
    log += Fixture(fixture);
    for (const std::string& one : Described(Parsed(Fixture(fixture)))) expected.push_back(one);
  }
  EXPECT_THAT(Described(Parsed(log)), testing::UnorderedElementsAreArray(expected));
  EXPECT_THAT(Warnings(log), IsEmpty());
}

}  // namespace
}  // namespace benchwatch::separate_runs_test
