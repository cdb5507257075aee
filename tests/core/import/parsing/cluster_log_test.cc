// Logs as mpirun, srun and kubectl leave them, with the debug messages of libraries.

#include "core/base/text.h"
#include "tests/support/samples.h"

namespace benchwatch::cluster_log_test {
namespace {

using testing::Contains;

constexpr const char* kDebugMessage = "rig-07:100:100 [0] NCCL INFO Connected all rings\n";

std::string Prefixed(const std::string& prefix, const std::string& text) {
  std::string log;
  for (const std::string_view line : Lines(text)) log.append(prefix).append(line).append("\n");
  return log;
}

// A line of each text in turn.
std::string Interleaved(const std::string& first, const std::string& second) {
  const auto others = Lines(second);
  std::string log;
  std::size_t next = 0;
  for (const std::string_view line : Lines(first)) {
    log.append(line).append("\n").append(others.at(next++ % others.size())).append("\n");
  }
  return log;
}

class EveryClusterLog : public testing::TestWithParam<std::string> {};

TEST_P(EveryClusterLog, LaunchersPrefixesChangeNothing) {
  const std::string whole = Fixture(GetParam());
  for (const char* prefix :
       {"[1,0]<stdout>:", "[job@1,0]<stdout>:", "Sun Mar  1 09:15:00 2026[1,0]<stdout>:", "[0] ",
        "0: ", "  7: ", "[rank0]: ", "2026-03-01T09:15:00.120000000-07:00 ",
        "[pod/bench-0/main] 2026-03-01T09:15:00.12Z [1,0]<stdout>:",
        "2026-03-01T09:15:00.12Z stdout F ", "[09:15:00] "}) {
    EXPECT_EQ(Parsed(Prefixed(prefix, whole)), Parsed(whole)) << prefix;
  }
}

TEST_P(EveryClusterLog, DebugMessagesBetweenAllLinesChangeNothing) {
  const std::string whole = Fixture(GetParam());
  const std::string messages =
      std::string(kDebugMessage) +
      "rig-07:100:102 [1] transport/net.cc:85 NCCL WARN Retrying, 1 of 3\n"
      "[1772356500.123456] [rig-07:100  :0]  ucp_context.c:17 UCX  WARN  no device \"mlx5_0\"\n"
      ":3:hip_module.cpp :25 : 1772356500 us: hipLaunchKernel\n"
      "[rig-07:00100] 3 more processes have sent help message\n"
      "srun: job 17 has been allocated resources\n";
  const std::string log = Interleaved(whole, messages);
  EXPECT_EQ(Parsed(log), Parsed(whole));
  EXPECT_EQ(Warnings(log).size(), Warnings(whole).size());
}

INSTANTIATE_TEST_SUITE_P(Fixtures, EveryClusterLog,
                         testing::ValuesIn(ListFolder(TestFile("fixtures/formats"))),
                         [](const auto& test) { return Join(Split(test.param, "."), "_"); });

TEST(ClusterLog, ARowThatADebugMessageRunsIntoIsMended) {
  const std::string whole = Fixture("nccl.txt");
  const std::string message = kDebugMessage;
  for (const std::string& log :
       {Edited(whole, "-1  12.50", "-1" + message + "  12.50"),
        Edited(whole, "0  12.25", "0" + message + "  12.25"),
        Edited(whole, "      0\n", "      0" + message + "\n"),
        Edited(whole, "    1024    256", std::string(Trim(message)) + "    1024    256")}) {
    EXPECT_EQ(Parsed(log), Parsed(whole)) << log;
    EXPECT_THAT(Warnings(log), IsEmpty());
  }
}

TEST(ClusterLog, ARowThatOpenMpiTaggedInPiecesIsMended) {
  const std::string whole = Fixture("nccl.txt");
  const std::string log = Edited(Prefixed("[1,0]<stdout>:", whole), "  12.50",
                                 "[1,1]<stdout>:hello\n[1,0]<stdout>:  12.50");
  EXPECT_EQ(Parsed(log), Parsed(whole));
}

TEST(ClusterLog, AFigureThatAnUnknownHostRunsIntoIsNotGuessed) {
  const std::string log =
      Edited(Fixture("nccl.txt"), "12.50", "12.507th-rig:1:1 [0] NCCL INFO ready\n");
  EXPECT_THAT(Described(Parsed(log)), ElementsAre(HasSubstr(": 13 us"), HasSubstr(": wrong")));
  EXPECT_THAT(Warnings(log), ElementsAre(StartsWith("in.txt:7: left out")));
}

TEST(ClusterLog, ARowOfCsvDoesNotVanishWithTheMessageAtItsEnd) {
  const std::string whole = Fixture("babelstream.txt");
  const std::string log =
      kDebugMessage + Edited(whole, "0.0002,0.0001", std::string("0.0002,0.0001") + kDebugMessage);
  EXPECT_EQ(Parsed(log), Parsed(whole));
}

TEST(ClusterLog, TheInterleavedTablesOfTwoTasksAreKeptApart) {
  const std::string first = Fixture("rocblas.txt");
  const std::string log =
      Interleaved(Prefixed("0: ", first), Prefixed("1: ", Edited(first, " 25,", " 50,")));
  EXPECT_THAT(Described(Parsed(log)), ElementsAre("gemm k=300 m=100 n=200 task=0 transa=T: 25 us",
                                                  "gemm k=300 m=100 n=200 task=1 transa=T: 50 us"));
  EXPECT_THAT(Warnings(log), Contains(HasSubstr("the param \"task\" keeps them apart")));
}

TEST(ClusterLog, AMessageNamesTheLineOfTheLog) {
  const std::string log =
      Interleaved(Prefixed("0: ", Edited(Fixture("nccl.txt"), "12.25", "soon")), "1: waiting\n");
  EXPECT_THAT(Warnings(log), ElementsAre(StartsWith("in.txt:13: left out: \"soon\" is not a")));
}

TEST(ClusterLog, TheCellsOfOurOwnResultsAreLeftAsTheyAre) {
  const std::string message(Trim(kDebugMessage));
  const std::vector<Measurement> runs =
      Parsed("benchmark,value,detail\n1: a::b,1," + message + "\nc,2,\"died\n" + message + "\"\n");
  ASSERT_THAT(Described(runs), ElementsAre("1: a::b: 1 ", "c: 2 "));
  EXPECT_EQ(runs[0].detail, message);
  EXPECT_EQ(runs[1].detail, "died\n" + message);
  EXPECT_EQ(Parsed(R"({"benchmark": "b", "samples": [1], "detail": ")" + message + "\"}")[0].detail,
            message);
}

TEST(ClusterLog, AnExpressionMayMatchWithOrWithoutThePrefixes) {
  const std::string log = "3: took 5\n";
  EXPECT_THAT(Described(Parsed(log, {.regex = Regex(R"(^took (?P<value>\d+))")})),
              ElementsAre("in: 5 "));
  EXPECT_THAT(Described(Parsed(log, {.regex = Regex(R"(^(?P<rank>\d): took (?P<value>\d+))")})),
              ElementsAre("in rank=3: 5 "));
}

}  // namespace
}  // namespace benchwatch::cluster_log_test
