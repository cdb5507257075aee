// The text, JSON and CSV of nccl-tests and rccl-tests.

#include <fmt/core.h>

#include <map>

#include "core/base/text.h"
#include "tests/support/samples.h"

namespace benchwatch::nccl_tests_test {
namespace {

using testing::Each;
using testing::EndsWith;

// The fixture without its wrong elements.
std::string GoodLog() {
  return Edited(Edited(Fixture("nccl.txt"), "      3\n", "      0\n"), "3 FAILED", "0 OK");
}

// The params of the first result that the fixture's does not have.
TextMap NewParams(const std::string& text) {
  TextMap params = Parsed(text).at(0).key.params;
  const Measurement plain = Parsed(GoodLog()).at(0);
  for (const auto& [name, value] : plain.key.params) params.erase(name);
  return params;
}

TEST(NcclTests, WrongElementsAndAMissingFooterComeThrough) {
  const std::string same = " ranks=2 redop=sum size=";
  EXPECT_THAT(
      Described(Parsed(Fixture("nccl.txt"))),
      ElementsAre("all_reduce place=out" + same + "1024 type=float: 12.5 us",
                  "all_reduce place=in" + same + "1024 type=float: 12.25 us", HasSubstr(": 13 us"),
                  "all_reduce place=in" + same + "2048 type=float: wrong"));
  const std::string whole = Fixture("nccl.txt");
  EXPECT_THAT(Described(Parsed(whole.substr(0, whole.find("0.16")))),
              ElementsAre(HasSubstr("12.5"), HasSubstr("12.25"), "all_reduce: failed"));
}

TEST(NcclTests, ABlankOperationAndALoneInPlaceGroupDoNotShiftColumns) {
  EXPECT_THAT(
      Described(Parsed("# nThread 1\n#   in-place\n# size count type redop time algbw busbw error\n"
                       "  64 16 half   9.5 0.01 0.01 N/A\n# Out of bounds values : 0 OK\n",
                       {.benchmark = "alltoall"})),
      ElementsAre("alltoall place=in size=64 type=half: 9.5 us"));
}

TEST(NcclTests, ATableCopiedFromAWebPageReadsTheSame) {
  EXPECT_EQ(Parsed(Join(Split(Fixture("nccl.txt"), " "), "\u00a0")), Parsed(Fixture("nccl.txt")));
}

TEST(NcclTests, JsonAndCsvGiveTheResultsOfTheText) {
  for (const char* fixture : {"nccl.json", "rccl.csv", "rccl.json"}) {
    EXPECT_EQ(Described(Parsed(Fixture(fixture))), Described(Parsed(Fixture("nccl.txt"))));
    EXPECT_THAT(Warnings(Fixture(fixture)), IsEmpty());
  }
  const Measurement run = Parsed(Fixture("nccl.json")).at(0);
  EXPECT_EQ(run.key.host, "rig-07");
  EXPECT_EQ(run.time, kStart);
  EXPECT_EQ(run.environment, (TextMap{{"gpu", "Card A"}, {"nccl", "2.28.3"}}));
}

TEST(NcclTests, RanksOnSeveralMachinesAreAnotherSeriesInEveryFormat) {
  const TextMap two_nodes{{"nodes", "2"}};
  const std::string text = Edited(GoodLog(), "rig-07 device  1", "rig-08 device  1");
  EXPECT_EQ(NewParams(text), two_nodes);
  EXPECT_EQ(Parsed(text).at(0).environment.at("hosts"), "rig-07,rig-08");
  EXPECT_EQ(NewParams(Edited(Fixture("nccl.json"), R"("Card A"})",
                             R"("Card A"}, {"rank": 2, "group": 0, "hostname": "rig-08"})")),
            two_nodes);
  // Builds with MPI leave the column of nodes out of the header.
  const std::string csv =
      "collective, ranks, rankspernode, gpusperrank, size, type, redop, inplace, time, algbw, "
      "busbw, #wrong\nAllReduce, 2, 8, 4, 1, 1024, float, sum, 0, 12.5, 0.08, 0.08, 0\n";
  EXPECT_THAT(Described(Parsed(csv)),
              ElementsAre("all_reduce nodes=2 place=out ranks=8 redop=sum size=1024 type=float: "
                          "12.5 us"));
}

TEST(NcclTests, GraphsAndOtherModesAreOtherSeries) {
  const auto with = [](const std::string& settings) {
    return NewParams(Edited(GoodLog(), "validation: 1", settings));
  };
  EXPECT_THAT(with("agg iters: 1 validation: 1 graph: 0 unalign: 0"), IsEmpty());
  EXPECT_EQ(with("graph: 10"), (TextMap{{"graph", "true"}}));
  EXPECT_EQ(with("agg iters: 4"), (TextMap{{"aggregated", "4"}}));
  EXPECT_EQ(with("\n# Blocking Enabled: wait"), (TextMap{{"blocking", "true"}}));
  EXPECT_EQ(NewParams(Edited(GoodLog(), "1 Group  0", "1 Group  1")), (TextMap{{"groups", "2"}}));
  EXPECT_EQ(NewParams(Edited(Fixture("nccl.json"), R"("graph": 0)", R"("graph": 10)")),
            with("graph: 10"));
}

TEST(NcclTests, VersionsGoInTheEnvironmentAndChangeNoId) {
  const Measurement nccl =
      Parsed("rig-07:100:100 [0] NCCL INFO NCCL version 2.21.5+cuda12.4\n" + GoodLog()).at(0);
  EXPECT_EQ(nccl.environment, (TextMap{{"cuda", "12.4"}, {"gpu", "Card A"}, {"nccl", "2.21.5"}}));
  EXPECT_EQ(nccl.id, Parsed(GoodLog()).at(0).id);
  EXPECT_EQ(Parsed("RCCL version : 2.22.3-HEAD:1a2b\nHIP version  : 6.4.1\n" + GoodLog())
                .at(0)
                .environment,
            (TextMap{{"gpu", "Card A"}, {"hip", "6.4.1"}, {"rccl", "2.22.3-HEAD:1a2b"}}));
}

TEST(NcclTests, AFailedLimitIsNotOk) {
  const std::string check = "all_reduce ranks=2 (average bus bandwidth): ";
  const auto last = [](const std::string& text) { return Described(Parsed(text)).back(); };
  EXPECT_EQ(last(GoodLog() + "# Avg bus bandwidth    : 0.12 FAILED\n"), check + "failed");
  EXPECT_EQ(last(GoodLog() + "# Avg bus bandwidth    : 0.12 OK\n"), check + "0.12 GB/s");
  EXPECT_EQ(last(Edited(Fixture("nccl.json"), "unchecked", "false")), check + "failed");
}

TEST(NcclTests, AFailedFooterThatNoRowExplainsMakesEveryRowWrong) {
  for (const std::string& text :
       {Edited(GoodLog(), "0 OK", "1 FAILED"), Edited(Fixture("nccl.json"), "3.0}", "0.0}")}) {
    EXPECT_THAT(Described(Parsed(text)), AllOf(SizeIs(4), Each(EndsWith(": wrong"))));
  }
}

TEST(NcclTests, ARunThatDiedKeepsItsCause) {
  const auto death = [](const std::string& message) {
    return Parsed(Edited(GoodLog(), "# Out of bounds values : 0 OK", message)).back();
  };
  EXPECT_THAT(death("rig-07: Test NCCL failure common.cu:9 'unhandled system error'").detail,
              HasSubstr("unhandled system error"));
  EXPECT_EQ(death("rig-07: Test timeout (60s) common.cu:9").outcome, Outcome::kTimeout);
}

TEST(NcclTests, AWrongRowWithoutATimeIsStillWrong) {
  for (const std::string& text : {Edited(Fixture("rccl.csv"), "1, 14,", "1, nan,"),
                                  Edited(Fixture("nccl.txt"), "1.4e+01", "-nan"),
                                  Edited(Fixture("nccl.json"), "14.0", "\"nan\"")}) {
    EXPECT_EQ(Described(Parsed(text)), Described(Parsed(Fixture("nccl.txt")))) << text;
  }
  EXPECT_THAT(Warnings(Edited(Fixture("rccl.csv"), "0, 13,", "0, nan,")),
              ElementsAre(StartsWith("in.txt:4: left out")));
}

TEST(NcclTests, RunsOnDifferentNumbersOfMachinesNeverShareASeries) {
  std::map<SeriesKey, int> machines_of_series;
  for (const int ranks : {4, 8, 16, 32}) {
    for (const int machines : {1, 2, 4}) {
      std::string log = "# Collective test starting: all_reduce_perf\n# nThread 1\n";
      for (int rank = 0; rank < ranks; ++rank) {
        log += fmt::format("# Rank {} Pid 1 on rig-{} device 0 [0] A\n", rank, rank % machines);
      }
      // Without a footer, there is also a result that says that the run died.
      const std::vector<Measurement> runs =
          Parsed(log + "# size count type redop time algbw busbw\n64 16 half sum 9.5 0.1 0.1\n");
      ASSERT_THAT(runs, SizeIs(2));
      for (const Measurement& run : runs)
        EXPECT_EQ(machines_of_series.try_emplace(run.key, machines).first->second, machines);
    }
  }
}

}  // namespace
}  // namespace benchwatch::nccl_tests_test
