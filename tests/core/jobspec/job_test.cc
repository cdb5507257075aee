#include "core/jobspec/job.h"

#include "core/base/csv.h"
#include "core/base/text.h"
#include "core/jobspec/suite.h"
#include "core/model/wording.h"
#include "tests/support/helpers.h"
#include "tests/support/simulated_devices.h"

namespace benchwatch {
namespace {

std::vector<Step> StepsOf(const std::string& kind, const TextMap& settings, int device = 0) {
  const std::vector<Device> devices = SimulatedDevices();
  return Steps(ReadJob("", kind, settings), {devices.at(device), devices});
}

std::vector<Step> Transfers(const std::string& what, TextMap settings = {}) {
  settings["transfer"] = what;
  return StepsOf("transfer", settings);
}

std::vector<std::string> Expansion(const std::string& line) { return Transfers(line).at(0).lines; }

SeriesKey KeyOf(const std::string& line, const TextMap& settings = {}) {
  return Transfers(line, settings).at(0).results.at(0).key;
}

TEST(TransferLine, ReadsSimpleAndAdvancedLinesInAnySpelling) {
  EXPECT_THAT(Expansion("2 8 (c0->g1->g1) R0G0:R0D0:R0C0  # both"),
              ElementsAre("(C0->G1->G1 8 64M)", "(G0->D0->C0 1 64M)"));
  EXPECT_THAT(Expansion(" -2 (G0G1 G0 G2 16 1.5M) (N0 C0 C0 2 0)"),
              ElementsAre("(G0G1->G0->G2 16 1536K)", "(N0->C0->C0 2 64M)"));
}

TEST(TransferLine, WildcardsVaryTheSourceSlowestAndTheExecutorFastest) {
  EXPECT_THAT(Expansion("1 1 (G[0, 1] D[2..3] C*)"),
              ElementsAre("(G0->D2->C0 1 64M)", "(G0->D3->C0 1 64M)", "(G1->D2->C0 1 64M)",
                          "(G1->D3->C0 1 64M)"));
  EXPECT_THAT(Expansion("1 1 (G* D* G*)"), SizeIs(64));
}

TEST(TransferLine, SizeZeroSweepsInWholeWords) {
  const auto steps = Transfers("1 1 (C0 D0 G0)", {{"size", "0"}, {"sampling_factor", "3"}});
  ASSERT_THAT(steps, SizeIs(60));
  EXPECT_EQ(steps[1].lines[0], "(C0->D0->G0 1 1364)");
  EXPECT_EQ(steps[57].lines[0], "(C0->D0->G0 1 512M)");
}

TEST(TransferLine, EveryMistakeIsRefusedByName) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"1 4 (G0 G0)", "the line ends before the destination"},
      {"1 4 (G0 G0 G1) copy it", "\"COPY\" follows the 1 transfer"},
      {"1 4 (X0 G0 G1)", "unknown kind of memory"},
      {"1 4 (G G0 G1)", "needs a number"},
      {"1 4 (G0 G0 G9)", "G0->G0->G9: there is no GPU 9"},
      {"1 4 (C1 C0 C0)", "there is no NUMA node 1"},
      {"1 4 (U0 G0 G0)", "set u_memory"},
      {"1 4 (F0 G0 G0)", "has no memory of kind F"},
      {"1 4 (G0 G0 G3)", "no peer access"},
      {"1 4 (G0 C0 C0)", "CPU threads cannot reach"},
      {"1 4 (H0 G0 G0)", "cannot reach pageable memory"},
      {"1 1 (G0G1 D0 G0)", "one source and one destination"},
      {"1 1 (N0 G0 N0)", "neither reads nor writes"},
      {"1 0 (G0 D0 G0)", "only a kernel's sub-executors"},
      {"-2 (G0 G0 G0 0 0) (G0 G0 G0 1 0)", "only some transfers"},
      {"-1 (G0 G0 G0 1 6)", "whole 4-byte words"},
      {"-1 (G3 D3 G3 1 2G)", "needs 4.0 GiB of memory on GPU-d, which has 2.0 GiB"},
      {"1 1 (G[0..999]G[0..999] G0 G0)", "more than 4096 transfers"},
      {"1 1 (G0 I0.1 G1)", "does not run RDMA executors"},
      {"1 4 (R0G0->R0G0->R1G1)", "does not run several ranks"},
      {"1 1 (G0 G0.2 G1)", "a chosen XCC"},
      {"healthcheck", "does not run the preset healthcheck"},
      {"p2q", "did you mean \"p2p\"?"}};
  for (const auto& test : cases)
    EXPECT_THAT(ErrorOf([&] { Transfers(test.first); }), HasSubstr(test.second)) << test.first;
}

TEST(TransferSettings, NoneIsIgnoredOrMisread) {
  const std::vector<std::pair<TextMap, std::string>> cases{
      {{{"iterations", "ten"}}, "not a whole number"},
      {{{"iterations", "0"}}, "would never end"},
      {{{"sampling_factor", "0"}}, "not in range"},
      {{{"block_size", "100"}}, "multiple of 64"},
      {{{"fill_pattern", "ABC"}}, "hexadecimal"},
      {{{"fill_compress", "50,40"}}, "add up to 100"},
      {{{"always_validate", "-1"}}, "never times"},
      {{{"use_hsa_dma", "1"}}, "does not run HSA copies"},
      {{{"xcc_pref_table", "0"}}, "XCC tables"},
      {{{"cu_mask", "0-3"}}, "only AMD"},
      {{{"validate_direct", "1"}}, "only an AMD"},
      {{{"unroll", ""}}, "is empty"}};
  for (const auto& test : cases)
    EXPECT_THAT(ErrorOf([&] { Transfers("1 4 (G0 G0 G0)", test.first); }), HasSubstr(test.second));
}

TEST(TransferFile, KeepsItsRemarksAndBlamesItsLines) {
  const TemporaryFolder folder;
  const std::string file = folder.File("links.cfg");
  WriteFile(file, "\xEF\xBB\xBF# plain\r\n## shown\r\n\r\n1 1 (G0 D0 G1)\r\n");
  const Job job = ReadJob("", "transfer", TextMap{{"transfer", file}});
  EXPECT_THAT(Transfers(file).at(0).remarks, ElementsAre("shown"));

  WriteFile(file, "1 1 (G0 D0 G1)\nG0 to G1\n");
  EXPECT_THAT(ErrorOf([&] { Transfers(file); }),
              StartsWith(file + ":2: \"G0\" is not a number of transfers"));
  EXPECT_EQ(ErrorOf([&] { ReadJob("", "transfer", job.settings, job.snapshot); }), "");
}

TEST(TransferSeries, ALinkNamesBothEndsAndHasTheSameParamsOnEveryPair) {
  EXPECT_EQ(KeyOf("1 4 (G2 G2 G1)").device, "GPU-c>GPU-b");
  EXPECT_EQ(KeyOf("1 4 (G2 G2 G1)").params, KeyOf("1 4 (G0 G0 G2)").params);
  EXPECT_EQ(Label(KeyOf("1 4 (G2 G1 G1)")), "transfer G0->G1->G1 64M sub_executors=4");
  EXPECT_EQ(KeyOf("1 1 (P2 D2 G2)"),
            StepsOf("transfer", {{"transfer", "host-to-device"}}, 3).at(0).results.at(0).key);
}

TEST(TransferSeries, OnlySettingsThatChangeTheWorkSplitIt) {
  EXPECT_NE(KeyOf("1 4 (G0 G0 G0)", {{"unroll", "2"}}), KeyOf("1 4 (G0 G0 G0)"));
  EXPECT_EQ(KeyOf("1 4 (G0 G0 G0)", {{"unroll", "4"}, {"iterations", "5"}}),
            KeyOf("1 4 (G0 G0 G0)"));
  EXPECT_EQ(KeyOf("1 1 (G0 D0 G0)", {{"unroll", "2"}}), KeyOf("1 1 (G0 D0 G0)"));
  EXPECT_NE(KeyOf("2 1 (G0 D0 G0) (G1 D1 G1)"), KeyOf("2 1 (G0 D0 G0) (G0 D0 G1)"));
  const auto twins = Transfers("2 1 (G0 D0 G0) (G0 D0 G0)").at(0).results;
  EXPECT_NE(twins.at(0).key, twins.at(1).key);
  EXPECT_EQ(twins.at(2).key.params.at("path"), "total");
}

TEST(TransferPresets, CoverEveryLinkThatCanBeRun) {
  // Five ends; GPU 3 has no peers.
  EXPECT_THAT(Transfers("p2p", {{"p2p_mode", "1"}}), SizeIs(25 - 6));
  EXPECT_THAT(Transfers("p2p", {{"p2p_mode", "2"}, {"use_dma", "1"}}), SizeIs(10));
  EXPECT_THAT(Transfers("a2a").at(0).lines,
              AllOf(SizeIs(6), testing::Contains("(G2->G2->G0 8 64M)")));
  EXPECT_EQ(Transfers("a2a", {{"remote_read", "1"}, {"a2a_mode", "1"}}).at(0).lines.at(0),
            "(G0->G1->N0 8 64M)");
  EXPECT_THAT(Transfers("scaling", {{"sweep_min", "3"}, {"sweep_max", "4"}}), SizeIs(2 * 4));
}

std::string GemmLabel(const std::string& geometry, TextMap settings = {}) {
  settings["geometry"] = geometry;
  return Label(StepsOf("gemm", settings, 1).at(0).results.at(0).key);
}

TEST(GemmGeometry, HasOneSeriesHoweverItIsSpelled) {
  EXPECT_EQ(GemmLabel("bf16:64"), "gemm bf16 64");
  EXPECT_EQ(GemmLabel("f64_ws0_tC0_tA1_tB0_colMaj1_m3_n2_k4_lda6_ldb4_ldc3"),
            "gemm f64 k=4 lda=6 m=3 n=2 transpose_a=1");
  EXPECT_EQ(
      GemmLabel("3x2x4", {{"layout", "row-major"}, {"transpose_b", "1"}, {"transpose_c", "1"}}),
      GemmLabel("3X2X4", {{"transpose_a", "true"}}));
}

TEST(GemmGeometry, EveryMistakeIsRefusedByName) {
  const std::string most = "tC0_tA1_tB0_colMaj1_m3_n2_k4_ldb4_ldc5_ws0";
  const std::vector<std::pair<std::string, std::string>> cases{
      {most + "_f32_lda3", "lda 3 is less than the 4 elements"},
      {most + "_f32", "lacks lda"},
      {most + "_f32_lda6_m3", "gives m twice"},
      {most + "_f32_lad6", "unknown key \"lad\""},
      {most + "_f8_lda6", "unknown type \"f8\""},
      {"4x4", "not a GEMM geometry"},
      {"0x4x4", "not in range"},
      {"99999", "GiB of memory on GPU-a"}};
  for (const auto& test : cases)
    EXPECT_THAT(ErrorOf([&] { GemmLabel(test.first); }), HasSubstr(test.second)) << test.first;
}

TEST(GemmGeometry, RealOnesAreRead) {
  const auto file = RecordedFile("formats/miopengemm/geometries.txt");
  if (!file) GTEST_SKIP() << "BENCHWATCH_TEST_DATA is not set";
  for (const std::string& line : Split(ReadTextFile(*file), "\n"))
    EXPECT_THAT(GemmLabel(line), StartsWith("gemm f32 ")) << line;
}

TEST(StandardSuite, CoversEachPeerLinkAndShrinksForASmallCard) {
  const std::vector<Device> devices = SimulatedDevices();
  std::vector<std::string> names;
  for (const auto& [job, device, was_named] : StandardSuite(devices)) {
    for (const Step& step : Steps(job, {device, devices}))
      names.push_back(step.results[0].key.device + " " + Label(step.results[0].key));
  }
  EXPECT_THAT(names, SizeIs(4 * 7 + 6));
  EXPECT_THAT(names,
              testing::IsSupersetOf({"GPU-c>GPU-a transfer peer-link 256M", "GPU-a gemm bf16 8192",
                                     "GPU-a launch-latency", "GPU-d gemm bf16 2048",
                                     "GPU-d transfer on-device-kernel 32M sub_iterations=4"}));
}

TEST(Csv, ReadsWhatSpreadsheetsWriteAndWritesNoFormula) {
  const auto rows = ParseCsv("a; b \r\n;\r\n\"x;\"\"y\";2\r\n", "t.csv");
  ASSERT_THAT(rows, SizeIs(2));
  EXPECT_THAT(rows[1].cells, ElementsAre("x;\"y", "2"));
  EXPECT_EQ(rows[1].line, 3U);
  EXPECT_THAT(ErrorOf([] { ParseCsv("a\n\"b", "t.csv"); }), StartsWith("t.csv:2: a quote"));
  EXPECT_EQ(CsvLine({"=cmd()", "-1.5", "a,\"b"}), "'=cmd(),-1.5,\"a,\"\"b\"\n");
}

}  // namespace
}  // namespace benchwatch
