#include <set>

#include "core/import/file_walk.h"
#include "core/import/series_joiner.h"
#include "core/os/state_folder.h"
#include "core/os/temporary_folder.h"
#include "tests/support/samples.h"

namespace benchwatch::rrperf_test {
namespace {

class RrperfTest : public testing::Test {
 protected:
  void Write(int day, int generation, const std::vector<RrperfGemm>& gemms) {
    WriteRrperfRun(folder_.path(), day, generation, gemms);
  }

  // Reads and joins all that was written, and returns the number of series.
  std::size_t Join() {
    const auto take = [this](const std::string& /*path*/, std::vector<ReadResult> results) {
      for (ReadResult& result : results) runs_.push_back(std::move(result.measurement));
    };
    EXPECT_EQ(ForEachResultFile({folder_.path()}, {}, take), ExitStatus::kFine);
    std::vector<Measurement*> all;
    all.reserve(runs_.size());
    for (Measurement& run : runs_) all.push_back(&run);
    joiner_.Join(all);
    std::set<SeriesKey> keys;
    for (const Measurement& run : runs_) keys.insert(run.key);
    return keys.size();
  }

  TemporaryFolder folder_;
  std::vector<Measurement> runs_;
  SeriesJoiner joiner_;
};

TEST_F(RrperfTest, OldKeysAreRewrittenAndAWrongAnswerComesThrough) {
  const std::vector<Measurement> runs = Parsed(Fixture("rrperf.yaml"));
  EXPECT_THAT(Described(runs),
              ElementsAre(HasSubstr(": wrong"),
                          "codegen instCount=40000 instructions=simple_mi: 1800 1750 ns"));
  EXPECT_EQ(runs[0].key.params, (TextMap{{"M", "512"},
                                         {"alpha", "2"},
                                         {"mac_m", "64"},
                                         {"store", "VGPRToGlobalMemoryViaLDSWithBuffer"},
                                         {"streamK", "TwoTile"},
                                         {"trans_A", "N"},
                                         {"type_A", "half"},
                                         {"workgroupMappingDim", "0"},
                                         {"workgroupMappingValue", "2"}}));
  EXPECT_EQ(runs[0].telemetry, (NumberMap{{"generate_ns", 5e6}}));
}

TEST_F(RrperfTest, TheDirectoryGivesTimeCommitAndMachine) {
  Write(0, 3, {{}});
  Join();
  EXPECT_EQ(runs_.at(0).time, kStart + 2h + 250ms);
  EXPECT_THAT(runs_[0].commit, StartsWith("00abc000ffff"));
  EXPECT_EQ(runs_[0].key.host, "lab-03");
  EXPECT_EQ(runs_[0].environment, (TextMap{{"gpu", "Card M"}, {"tool", "rrperf"}}));
  EXPECT_EQ(runs_[0].counters.at("vgpr"), 128);
}

TEST_F(RrperfTest, WithoutItsTextFilesTheDirectorysNameIsUsedWithCare) {
  for (const auto& [name, commit] : TextMap{{"2026-03-01-1a2b3c4-000", "1a2b3c4"},
                                            {"2026-03-01-NO_COMMIT-000", ""},
                                            {"2026-03-01.old", ""}}) {
    MakePrivateFolder(folder_.File(name));
    WriteFile(folder_.File(name + "/a.yaml"), Fixture("rrperf.yaml"));
    const Measurement run = ReadResultFile(folder_.File(name + "/a.yaml")).at(0).measurement;
    EXPECT_EQ(run.time, kStart);
    EXPECT_EQ(run.commit, commit);
  }
}

TEST_F(RrperfTest, ASeriesSpansAllThreeGenerations) {
  for (int day = 0; day < 9; ++day)
    Write(day, 1 + day / 3,
          {{512}, {1024, 1000, "prefetch: true"}, {1024, 900, "prefetch: false"}});
  EXPECT_EQ(Join(), 3);
  ASSERT_THAT(joiner_.joins(), SizeIs(6));
  EXPECT_THAT(joiner_.joins()[0].appeared, ElementsAre("ArchString", "load_A"));
  EXPECT_THAT(joiner_.joins()[0].disappeared, ElementsAre("loadLDS_A"));
  EXPECT_EQ(runs_.back().environment.at("param.tailLoops"), "true");
}

TEST_F(RrperfTest, TwoSuccessorsSplitASeriesUnlessOneHasTheDefault) {
  Write(0, 3, {{512}, {1024}});
  Write(1, 3,
        {{512, 1, "novel: a"},
         {512, 2, "novel: b"},
         {1024, 3, "prefetch: false"},
         {1024, 4, "prefetch: true"}});
  EXPECT_EQ(Join(), 5);
  EXPECT_EQ(runs_.at(5).key, runs_[1].key);
  EXPECT_EQ(std::ranges::count(joiner_.joins(), false, &SeriesJoin::joined), 2);
}

TEST_F(RrperfTest, AValueThatChangesStartsAnotherSeriesEvenIfItsKeyCameLate) {
  Write(0, 3, {{512}});
  Write(1, 3, {{512, 1, "novel: a"}});
  Write(2, 3, {{512, 1, "novel: b"}});
  EXPECT_EQ(Join(), 2);
  EXPECT_EQ(runs_.at(1).key, runs_[0].key);
}

TEST_F(RrperfTest, EachSolutionOfASweepFindsItsOwnSeries) {
  std::vector<RrperfGemm> sweep(40);
  for (std::size_t i = 0; i < sweep.size(); ++i) sweep[i].more = "mac_k: " + std::to_string(i);
  Write(0, 2, sweep);
  Write(1, 3, sweep);
  EXPECT_EQ(Join(), 40);
  EXPECT_EQ(runs_.at(79).key.params.at("mac_k"), "39");
}

TEST_F(RrperfTest, BenchmarksOfOneRunAreNeverJoined) {
  Write(0, 3, {{512}});
  Write(1, 3, {{512}, {512, 1, "novel: a"}});
  EXPECT_EQ(Join(), 2);
}

TEST_F(RrperfTest, BadYamlIsRefusedWithItsLine) {
  const auto complaint = [](const std::string& rest) {
    return ErrorOf([&] { Parsed("resultType: GEMM\n" + rest); });
  };
  EXPECT_THAT(complaint("M: 1\n"), StartsWith("in.txt:1: this result has no kernelExecute"));
  EXPECT_THAT(complaint("kernelExecute:\n- 1\n- fast\n"),
              StartsWith("in.txt:4: \"fast\" is not a number"));
  EXPECT_THAT(complaint("a: b: c\n"), StartsWith("in.txt:2: not valid YAML"));
  EXPECT_THAT(complaint("a: " + std::string(100'000, '[')), HasSubstr("nested over 64 deep"));
  EXPECT_THAT(complaint("a: &a [*a]\n"), HasSubstr("no finished anchor"));
  std::string laughs = "a0: &a0 [x, x]\n";
  for (int i = 1; i < 40; ++i) {
    laughs += "a" + std::to_string(i) + ": &a" + std::to_string(i) + " [*a" +
              std::to_string(i - 1) + ", *a" + std::to_string(i - 1) + "]\n";
  }
  EXPECT_THAT(complaint(laughs), HasSubstr("aliases expand to over 16 MiB"));
}

}  // namespace
}  // namespace benchwatch::rrperf_test
