// `benchwatch run` on a machine with the simulated backend's four GPUs.

#include <filesystem>

#include "core/base/csv.h"
#include "core/base/text.h"
#include "tests/support/helpers.h"
#include "tests/support/programs.h"

namespace benchwatch::run_test {
namespace {

using testing::ContainsRegex;

class RunTest : public testing::Test {
 protected:
  RunTest() {
    for (const char* folder : {"bin", "lib/benchwatch"})
      std::filesystem::create_directories(root_.File(folder));
    for (const char* program : {"benchwatch", "benchwatch-worker"})
      std::filesystem::copy(Program(program), root_.File("bin"));
    std::filesystem::copy(StandIn("simulated.so"), root_.File("lib/benchwatch"));
  }

  Finished Run(const std::vector<std::string>& variables,
               const std::vector<std::string>& arguments) {
    std::vector<std::string> command{"/usr/bin/env", "CUDA_VISIBLE_DEVICES="};
    command.insert(command.end(), variables.begin(), variables.end());
    command.insert(command.end(), {root_.File("bin/benchwatch"), "run"});
    command.insert(command.end(), arguments.begin(), arguments.end());
    return Execute(command);
  }

  TemporaryFolder root_;
};

TEST_F(RunTest, APresetIsShownAsMatrices) {
  const Finished run =
      Run({"NUM_ITERATIONS=2", "NUM_CPU_DEVICES=0"}, {"transfer", "p2p", "--size", "64K"});
  EXPECT_EQ(run.status, 0);
  EXPECT_THAT(run.output, AllOf(HasSubstr("Settings: iterations=2 node_count=0 size=64K"),
                                HasSubstr("Both ways at once, 64K"),
                                ContainsRegex("One way, 64K\nGB/s +to GPU 0 +to GPU 1 +to GPU 2 "
                                              "+to GPU 3\nGPU 0( +[0-9.]+){3} +-\n")));
}

TEST_F(RunTest, TheOutputSwitchesWorkAndFlagsBeatTheEnvironment) {
  const std::vector<std::string> job{"transfer", "1 1 (G0->D0->G1)", "--size",
                                     "4K",       "--iterations",     "2"};
  const auto rows = ParseCsv(
      Run({"OUTPUT_TO_CSV=1", "SHOW_ITERATIONS=1", "NUM_ITERATIONS=9"}, job).output, "output");
  ASSERT_THAT(rows, SizeIs(4));
  EXPECT_THAT(rows[3].cells, ElementsAre("1", "GPU-a>GPU-b", "(G0->D0->G1 1 4K)", "ok", "2",
                                         testing::_, "GB/s", ""));
  EXPECT_THAT(Run({"SHOW_BORDERS=1", "HIDE_ENV=1", "GFX_UNROLL=2"}, job).output,
              AllOf(HasSubstr("─┼─"), Not(HasSubstr("Settings")),
                    HasSubstr("GFX_UNROLL: this makes no difference")));
}

TEST_F(RunTest, TheDeepChecksSayWhatTheyCoveredAndRefuseBadInput) {
  const Finished memory = Run({}, {"memory", "--size", "16M", "--device", "cpu,0"});
  EXPECT_EQ(memory.status, 0);
  EXPECT_THAT(memory.output, AllOf(ContainsRegex("cpu +memory quick 16M +ok .* tested 16 MiB"),
                                   ContainsRegex("GPU-a +memory quick 16M +ok")));
  const Finished units = Run({}, {"units", "--device", "0"});
  EXPECT_EQ(units.status, 0);
  EXPECT_THAT(units.output, ContainsRegex("units matrix quick +ok .* 64 of 64 units"));
  EXPECT_EQ(Run({}, {"memory", "--size", "3G", "--device", "3"}).status, 2);
  EXPECT_EQ(Run({}, {"units", "--level", "deep"}).status, 2);
}

TEST_F(RunTest, ADryRunListsTheExpansion) {
  EXPECT_EQ(Run({}, {"transfer", "-1 (G0 G0 G[1..2] 4 2G)", "--dry-run"}).output,
            "Test 1\n  (G0->G0->G1 4 2G)\n  (G0->G0->G2 4 2G)\n");
}

TEST_F(RunTest, BadInputIsRefusedWithItsPlaceBeforeAnyWork) {
  const Finished variable = Run({"NUM_ITERATIONS=ten"}, {"transfer", "p2p"});
  EXPECT_EQ(variable.status, 2);
  EXPECT_THAT(variable.output,
              StartsWith("NUM_ITERATIONS: iterations \"ten\" is not a whole number"));

  WriteFile(root_.File("links.cfg"), "1 1 (G0 D0 G1)\n1 1 (G0 D0 G7)\n");
  const Finished file = Run({}, {"transfer", root_.File("links.cfg")});
  EXPECT_EQ(file.status, 2);
  EXPECT_THAT(file.output,
              StartsWith(root_.File("links.cfg") + ":2: G0->D0->G7: there is no GPU 7"));

  EXPECT_EQ(Run({}, {"gemm", "8", "--device", "9"}).status, 2);
  EXPECT_EQ(Run({}, {"shortest-distance", root_.File("links.cfg")}).status, 2);
}

TEST_F(RunTest, TheSummaryHasTheTablesColumnsAndEveryVariant) {
  const auto folder = RecordedFile("formats/openfst");
  if (!folder) GTEST_SKIP() << "BENCHWATCH_TEST_DATA is not set";
  ASSERT_EQ(Run({}, {"shortest-distance", *folder, "--max-arcs", "100", "--iterations", "3",
                     "--summary", root_.File("s.csv")})
                .status,
            0);
  const auto rows = ParseCsv(ReadTextFile(root_.File("s.csv")), "s.csv");
  ASSERT_THAT(rows, SizeIs(1 + 3));
  const auto cell = [&rows](std::size_t row, const char* label) {
    return rows[row].cells.at(std::ranges::find(rows[0].cells, label) - rows[0].cells.begin());
  };
  EXPECT_EQ(cell(1, "# of arcs"), "23");
  EXPECT_EQ(cell(1, "gpufst_len"), "3");
  EXPECT_EQ(cell(1, "gpufst_acyclic_mean"), "NaN");
  EXPECT_EQ(cell(3, "gpufst_acyclic_len"), "3");
}

}  // namespace
}  // namespace benchwatch::run_test
