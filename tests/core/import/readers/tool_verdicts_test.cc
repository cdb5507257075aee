// What a tool says of its own run is kept, and no row is lost without a warning.

#include "tests/support/samples.h"

namespace benchwatch::tool_verdicts_test {
namespace {

using testing::Contains;
using testing::Each;
using testing::EndsWith;

constexpr const char* kBadPattern = " Invalid value when checking the pattern at 0x7f00";

TEST(ToolVerdicts, ACorruptCopyOfNvbandwidthIsWrongAndAnyOtherErrorIsAFailure) {
  const std::string text = Fixture("nvbandwidth.txt");
  const Measurement corrupt = Parsed(text + kBadPattern + "\n").at(3);
  EXPECT_EQ(corrupt.outcome, Outcome::kWrong);
  EXPECT_THAT(corrupt.detail, StartsWith("Invalid value"));
  const Measurement failed =
      Parsed(text + "[CUDA_ERROR_OUT_OF_MEMORY] out of memory in expression cuMemAlloc\n").at(3);
  EXPECT_EQ(failed.outcome, Outcome::kFailed);
  EXPECT_THAT(failed.detail, HasSubstr("out of memory"));
  const std::string json = Edited(Fixture("nvbandwidth.json"), R"("Error")",
                                  std::string(R"("Error", "error": ")") + kBadPattern + "\"");
  EXPECT_EQ(Described(Parsed(json)).back(), "device_local_copy: wrong");
}

TEST(ToolVerdicts, AWaivedTestOfNvbandwidthIsSkippedUnderItsNameIfItHasOne) {
  EXPECT_THAT(Described(Parsed("nvbandwidth Version: v0.4\nWaiving a.\nRunning b.\nWaived:\n"
                               "Waived:\n")),
              ElementsAre("a: skipped", "b: skipped", "nvbandwidth: skipped"));
}

TEST(ToolVerdicts, AFailedValidationOfBabelStreamCountsBeforeOrAfterItsTable) {
  const std::string whole = Fixture("babelstream.txt");
  const std::string verdict = "Validation failed on a[]. Average error 0.5\n";
  for (const std::string& text : {Edited(whole, "Function", verdict + "Function"),
                                  Edited(whole, "0.00026\n", "0.00026\n" + verdict)}) {
    EXPECT_THAT(Described(Parsed(text)), ElementsAre(EndsWith(": wrong"), EndsWith(" MB/s")));
  }
}

TEST(ToolVerdicts, ARunThatPrintedNoTableFailed) {
  EXPECT_THAT(Described(Parsed("BabelStream\nImplementation: HIP\n")),
              ElementsAre("babelstream implementation=HIP: failed"));
  EXPECT_THAT(Described(Parsed("hipBLASLt version: 1200\nerror: NO solution found!\n")),
              ElementsAre("hipblaslt-bench: failed"));
  EXPECT_THAT(Described(Parsed("TransferBench v1.60\nTest 1:\n")),
              ElementsAre("transferbench (bandwidth): failed"));
}

TEST(ToolVerdicts, RatesThatTransferBenchPrintsAfterAMismatchAreWrong) {
  const std::string text = Edited(Fixture("transferbench.txt"), "Test 1:\n",
                                  "Test 1:\n[ERROR] Unexpected mismatch at index 7\n");
  EXPECT_THAT(Described(Parsed(text)), AllOf(SizeIs(3), Each(EndsWith(": wrong"))));
}

TEST(ToolVerdicts, AFailedHealthCheckOfTransferBenchIsNotOk) {
  const std::string good = "TransferBench v1.60\nTesting reads ....PASS\nTesting writes ....PASS\n";
  const std::vector<Measurement> runs =
      Parsed(Edited(good, "writes ....PASS",
                    "writes ....FAIL (1 test(s))\n GPU 03: Measured: 20 GB/s  Criteria: 48 GB/s"));
  ASSERT_THAT(Described(runs), ElementsAre(HasSubstr("reads preset=healthcheck (failures): 0"),
                                           EndsWith(": failed")));
  EXPECT_THAT(runs[1].detail, HasSubstr("GPU 03"));
  EXPECT_NE(runs[0].id, Parsed(good).at(0).id);
}

TEST(ToolVerdicts, AnExceptionThatNvbenchCallsASkipIsAFailure) {
  EXPECT_THAT(Described(Parsed(Edited(Fixture("nvbench.json"), "empty", "Unexpected error: oom"))),
              Contains("fill N=0: failed"));
}

TEST(ToolVerdicts, ADamagedRowIsLeftOutWithAWarningAndTheOthersAreKept) {
  struct Damage {
    const char* fixture;
    const char* from;
    const char* to;
    std::size_t results_left;
  };
  for (const auto& [fixture, from, to, results_left] :
       {Damage{"nccl.txt", "  12.25   0.08   0.08      0", "", 2},
        {"nccl.txt", "12.50", "12.5hello", 2},
        {"nccl.json", "12.5", "\"nan\"", 3},
        {"rccl.csv", "12.5, 0.08, ", "", 3},
        {"rccl.json", "\"time\":12.5,", "", 3},
        {"google.json", "\"real_time\": 6,", "", 2},
        {"google.csv", "\"upload\",,,", "\"upload\"", 3},
        {"google_console.txt", "ERROR OCCURRED: 'NaN in input'", "10.5 us", 3},
        {"nvbandwidth.txt", "N/A    301.50", "N/A", 4},
        {"babelstream.txt", "80000.25,", "", 2},
        {"hipblaslt.txt", "26.2,10.0,", "", 2},
        {"transferbench.txt", "3.274 ms", "", 1},
        {"transferbench_presets.txt", "15.50   30.50", "15.50", 4}}) {
    const std::string text = Edited(Fixture(fixture), from, to);
    EXPECT_THAT(Parsed(text), SizeIs(results_left)) << text;
    EXPECT_THAT(Warnings(text), Contains(HasSubstr("left out"))) << text;
  }
}

TEST(ToolVerdicts, TheSumUnderAMatrixOfNvbandwidthShowsALostRow) {
  EXPECT_THAT(Warnings(Edited(Fixture("nvbandwidth.txt"), " 1    299.25      0.00\n", "")),
              ElementsAre(HasSubstr("a row is missing")));
}

TEST(ToolVerdicts, AComparisonOfBenchmarkToolsIsLeftOutWithAWarning) {
  EXPECT_THAT(Warnings(Fixture("julia.json")), ElementsAre(HasSubstr("\"sum/ratio\" is left out")));
}

}  // namespace
}  // namespace benchwatch::tool_verdicts_test
