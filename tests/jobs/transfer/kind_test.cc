
#include "jobs/transfer/kind.h"

#include "core/model/wording/series_names.h"
#include "jobs/kinds.h"
#include "jobs/transfer/run/kernels.h"
#include "tests/jobs/steps_of.h"
#include "tests/support/helpers.h"

namespace benchwatch::jobs::transfer::kind_test {
namespace {

std::vector<Step> Transfers(const std::string& what, TextMap settings = {}) {
  settings["transfer"] = what;
  return StepsOf("transfer", settings);
}

std::vector<std::string> Expansion(const std::string& line) { return Transfers(line).at(0).lines; }

SeriesKey KeyOf(const std::string& line, const TextMap& settings = {}) {
  return Transfers(line, settings).at(0).results.at(0).key;
}

TEST(TransferClaims, SayWhetherManagedMemoryIsUsed) {
  const auto is_managed = [](const TextMap& settings) {
    return ReadJob(BuiltInKinds(), "job", "transfer", settings).claims().managed_memory;
  };
  EXPECT_TRUE(is_managed({{"transfer", "1 4 (G0->G0->M0)"}}));
  EXPECT_TRUE(is_managed({{"transfer", "p2p"}, {"gpu_memory", "3"}}));
  EXPECT_FALSE(is_managed({{"transfer", "1 4 (G0->G0->G0)"}, {"size", "1M"}}));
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
  const Job job = ReadJob(BuiltInKinds(), "", "transfer", TextMap{{"transfer", file}});
  EXPECT_THAT(Transfers(file).at(0).remarks, ElementsAre("shown"));

  WriteFile(file, "1 1 (G0 D0 G1)\nG0 to G1\n");
  EXPECT_THAT(ErrorOf([&] { Transfers(file); }),
              StartsWith(file + ":2: \"G0\" is not a number of transfers"));
  EXPECT_EQ(ErrorOf([&] { ReadJob(BuiltInKinds(), "", "transfer", job.settings, job.snapshot); }),
            "");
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

TEST(TransferData, IsSplitAndFilledAsTransferBenchDoes) {
  const TransferWork work{.floats = 650, .block_floats = 64, .sub_executors = 4};
  std::vector<std::size_t> ends(4);
  for (std::size_t part = 0; part < 4; ++part) ends[part] = SliceOf(work, part).end;
  EXPECT_THAT(ends, ElementsAre(128, 320, 512, 650));

  const auto fill = [](const char* key, const char* value) {
    return dynamic_cast<const TransferSpec&>(
               *ReadJob(BuiltInKinds(), "", "transfer", TextMap{{"transfer", "p2p"}, {key, value}})
                    .spec)
        .settings.fill;
  };
  EXPECT_EQ(SourceWord(fill("fill_pattern", "0A0B0C0D"), 0, 5), 0x0A0B0C0DU);
  EXPECT_EQ(SourceWord(fill("fill_compress", "0,0,100"), 0, 5), SourceWord({}, 0, 5) & 0xFFFFU);
}

}  // namespace
}  // namespace benchwatch::jobs::transfer::kind_test
