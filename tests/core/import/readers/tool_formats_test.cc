#include <map>

#include "core/base/text.h"
#include "core/import/file_walk.h"
#include "core/os/state_folder.h"
#include "core/os/temporary_folder.h"
#include "tests/support/samples.h"

namespace benchwatch::tool_formats_test {
namespace {

std::vector<std::string> Read(const std::string& fixture) {
  return Described(Parsed(Fixture(fixture)));
}

TEST(GoogleBenchmark, RepetitionsAreSamplesAndAggregatesOnlyStandInForThem) {
  EXPECT_THAT(Read("google.json"),
              ElementsAre("scan/8: 10.5 11.5 us", "fold: 6 ms", "upload: failed"));
  const std::vector<Measurement> runs = Parsed(Fixture("google.json"));
  EXPECT_EQ(runs[0].key.host, "rig-07");
  EXPECT_EQ(runs[0].time, kStart);
  EXPECT_EQ(runs[0].telemetry, (NumberMap{{"cpu_time", 10.5}}));
  EXPECT_EQ(runs[2].detail, "NaN in input");
}

TEST(GoogleBenchmark, AFileThatACrashCutOffIsRefusedAtItsLastLine) {
  const std::string whole = Fixture("google.json");
  EXPECT_THAT(ErrorOf([&] { Parsed(whole.substr(0, whole.find("fold_median"))); }),
              StartsWith("in.txt:8: not valid JSON"));
}

TEST(GoogleBenchmark, CountersThatOldReleasesPrintedAsInfOrNanAreDropped) {
  const std::string whole = Fixture("google.json");
  EXPECT_EQ(Parsed(Edited(Edited(whole, "NaN}", "-nan}"), "-Infinity", "inf")), Parsed(whole));
}

TEST(GoogleBenchmark, CsvAndConsoleOutputGiveTheSeriesThatJsonGives) {
  for (const char* fixture : {"google.csv", "google_console.txt"}) {
    EXPECT_THAT(Read(fixture), ElementsAre("scan/8: 10.5 11.5 us", "fold<int, 2>: 6 ms",
                                           "upload: failed", "tile: skipped"));
    EXPECT_EQ(Parsed(Fixture(fixture)).at(3).detail, "needs two GPUs");
    EXPECT_THAT(Warnings(Fixture(fixture)), IsEmpty());
  }
  EXPECT_EQ(Parsed(Fixture("google.csv")).at(0).counters, (NumberMap{{"Hits", 4}}));
  EXPECT_EQ(Parsed(Fixture("google_console.txt")).at(0).time, kStart);
}

TEST(GoogleBenchmark, CsvMayHaveAMessageOfSeveralLinesAndASpreadsheetsTotal) {
  const std::string text =
      Edited(Fixture("google.csv"), "NaN in", "NaN\nin") + "Total,1021,60.2,58.6,,,,,,,\n";
  EXPECT_EQ(Described(Parsed(text)), Read("google.csv"));
  EXPECT_THAT(Warnings(text), ElementsAre(StartsWith("in.txt:15: left out")));
}

TEST(GoogleBenchmark, InATableOnlyTheRowsAroundItMakeANameAnAggregate) {
  EXPECT_THAT(Described(Parsed("Benchmark     Time   CPU Iterations\n"
                               "running_mean  5 ns  5 ns 100\n"
                               "sum           7 ns  7 ns 100\n"
                               "sum           9 ns  9 ns 100\n"
                               "sum_mean      8 ns  8 ns 100\n"
                               "sum_stddev    1 ns  1 ns   0\n"
                               "sum_wide      3 ns  3 ns 400\n")),
              ElementsAre("running_mean: 5 ns", "sum: 7 9 ns", "sum_wide: 3 ns"));
}

TEST(GoogleBenchmark, ALogWithBothTheConsoleTableAndJsonCountsEachBenchmarkOnce) {
  EXPECT_EQ(Parsed(Fixture("google_console.txt") + Fixture("google.json")),
            Parsed(Fixture("google.json")));
}

TEST(GoogleBenchmark, ABadRowOfCsvIsNamedByItsOwnLine) {
  EXPECT_THAT(Warnings(Edited(Fixture("google.csv"), ",500,11.5,", ",500,,")),
              ElementsAre(StartsWith("in.txt:3: left out")));
}

TEST(GoogleBenchmark, OutputInFrontOfAConsoleRowIsNoPartOfItsName) {
  for (const std::string row :
       {"scan/8/repeats:2              10.5", "scan/8/repeats:2              11.5",
        "scan/8/repeats:2_mean", "fold<int, 2>_median", "upload"}) {
    const std::string text = Edited(Fixture("google_console.txt"), row, "now loading..." + row);
    EXPECT_EQ(Described(Parsed(text)), Read("google_console.txt")) << row;
    EXPECT_THAT(Warnings(text), ElementsAre(HasSubstr("\"now loading...\" is taken as other")));
  }
}

TEST(Nvbench, ReadsBothLayoutsAndSkippedStates) {
  EXPECT_THAT(Read("nvbench.json"),
              ElementsAre("fill N=64: 0.002 s", "fill N=64 (batch time): 0.001 s",
                          "fill N=0: skipped", "old T=I8: 0.5 s"));
}

TEST(Nvbench, TakesSamplesOnlyFromTheFolderBesideTheFile) {
  const TemporaryFolder folder;
  std::string json = Fixture("nvbench.json");
  json.insert(json.find("{\"tag\""), R"({"tag": "nv/json/bin:nv/cold/sample_times", "data": [
      {"name": "filename", "value": "../elsewhere/0.bin"}, {"name": "size", "value": "2"}]},)");
  WriteFile(folder.File("a.json"), json);
  MakePrivateFolder(folder.File("a.json-bin"));
  WriteFile(folder.File("a.json-bin/0.bin"), std::string("\0\0\0\x3f\0\0\x80\x3e", 8));
  EXPECT_THAT(ReadResultFile(folder.File("a.json")).at(0).measurement.samples,
              ElementsAre(0.5, 0.25));
}

TEST(Hyperfine, ARunThatExitedBadlyFailsItsCommand) {
  EXPECT_THAT(Read("hyperfine.json"), ElementsAre("pack -9 level=9: 1.5 1 s", "unpack: failed"));
}

TEST(PytestBenchmark, GivesRoundsOrElseTheMedianWithCommitAndBranch) {
  EXPECT_THAT(Read("pytest.json"), ElementsAre("t.py::test_load[3] on faster: 0.3 0.2 s",
                                               "t.py::test_save on faster: 0.75 s"));
  EXPECT_EQ(Parsed(Fixture("pytest.json"))[0].commit, "1a2b3c4d");
}

TEST(BenchmarkTools, NamesTrialsByTheirPath) {
  EXPECT_THAT(Read("julia.json"), ElementsAre("sum/(\"f32\", 8): 120 110 ns", "sum/f64: 240.5 ns"));
}

TEST(Nvbandwidth, EachMeasuredCellIsASeriesAndASilentTestFailed) {
  const std::vector<Measurement> runs = Parsed(Fixture("nvbandwidth.txt"));
  EXPECT_THAT(Described(runs),
              ElementsAre(HasSubstr("row=0 (bandwidth): 301.5 GB/s"),
                          HasSubstr("row=1 (bandwidth): 299.25 GB/s"), HasSubstr("row=0: 810 ns"),
                          "device_local_copy: failed", "nvbandwidth: skipped"));
  EXPECT_EQ(runs[0].key.device, "gpu1");
  EXPECT_EQ(runs[0].environment,
            (TextMap{{"driver", "570.10"}, {"gpu", "Card B"}, {"nvbandwidth", "v0.7"}}));
}

TEST(Nvbandwidth, ARunOnSeveralMachinesIsAnotherSeries) {
  const auto params = [](const std::string& second_host) {
    const std::string processes = "Process 0 (a): device 0: Card A (00000000:01:00)\nProcess 1 (" +
                                  second_host + "): device 0: Card A (00000000:01:00)\nRunning ";
    return Parsed(Edited(Fixture("nvbandwidth.txt"), "Running ", processes)).at(0).key.params;
  };
  EXPECT_FALSE(params("a").contains("nodes"));
  EXPECT_EQ(params("b").at("nodes"), "2");
}

TEST(Nvbandwidth, TheLastEntryOfATestInJsonHoldsItsStatus) {
  EXPECT_THAT(Read("nvbandwidth.json"),
              ElementsAre(HasSubstr("25.5 GB/s"), "one_to_all_read_ce: skipped",
                          "device_local_copy: failed"));
}

TEST(BlasBench, CountsAWinnerOnceAndNeverTakesTheCpusTime) {
  EXPECT_THAT(Read("hipblaslt.txt"),
              ElementsAre("hipblaslt-bench a_type=f16_r k=32 m=64 n=64 transa=N: 10 us",
                          HasSubstr("candidate=1 k=32 m=64 n=64 transa=N: wrong")));
  EXPECT_THAT(Read("rocblas.txt"), ElementsAre("gemm k=300 m=100 n=200 transa=T: 25 us"));
}

TEST(BlasBench, ASpreadsheetOfSeveralRowsIsReadWhole) {
  EXPECT_THAT(Described(Parsed("\"M\";\"ROCBLAS-GFLOPS\";\"US\"\n8;1,5;2,25\n;;\n16;3;4\n")),
              ElementsAre("rocblas-bench m=8: 2.25 us", "rocblas-bench m=16: 4 us"));
}

TEST(BabelStream, TakesItsUnitFromTheHeaderOfTextOrCsv) {
  EXPECT_THAT(
      Read("babelstream.txt"),
      ElementsAre("babelstream/Triad array=8.0 MB precision=double (bandwidth): 91000.5 MiB/s",
                  "babelstream/Copy array=4.0 MB precision=float (bandwidth): 80000.25 MB/s"));
}

TEST(ToolFormats, CsvMayHavePassedThroughASpreadsheet) {
  EXPECT_THAT(
      Described(Parsed("SIZEOF;Function;num_times;n_elements;max_mbytes_per_sec\n"
                       "4,0;\"Copy\";100;1000000;80000,25\n")),
      ElementsAre("babelstream/Copy array=4.0 MB precision=float (bandwidth): 80000.25 MB/s"));
  EXPECT_THAT(Described(Parsed("time_unit\tname\treal_time\titerations\nus\tscan\t10,5\t500\n")),
              ElementsAre("scan: 10.5 us"));
  EXPECT_THAT(Described(Parsed("collective;size;time;inplace;busbw;#wrong\n"
                               R"(" ""AllGather""";8;1,5;1;0,1;" ""0""")")),
              ElementsAre("all_gather place=in ranks=1 size=8: 1.5 us"));
}

TEST(TransferBench, IterationsComeInTheirOwnOrderAndAMismatchIsWrong) {
  EXPECT_THAT(Read("transferbench.txt"),
              ElementsAre("transferbench size=64M transfer=C0->G1:8->G1 (bandwidth): 20 21 GB/s",
                          "transferbench (bandwidth): wrong"));
}

TEST(TransferBench, EveryLayoutGivesTheSameSeries) {
  const std::string old_header =
      "Test#,Transfer#,NumBytes,Src,Exe,Dst,CUs,BW(GB/s),Time(ms),SrcAddr,DstAddr\n";
  const auto rows = [](const std::string& bar, const std::string& path, const std::string& end) {
    const std::string figures =
        bar + "1234.500 GB/s" + bar + " 0.001 ms " + bar + " 1048576 bytes " + bar;
    return " Transfer 00 " + figures + path + end + "\n Aggregate (CPU) " + figures +
           " Overhead 0.1 ms" + end + "\n";
  };
  for (const std::string& text :
       {rows("|", " G0 -> DMA01.*:001 -> N00", ""), rows("│", " G0 -> D1:1 -> N", ""),
        rows(" ", " G0 -> D1:1 -> N", ""), old_header + rows(",", " G0 -> D001:001 -> N", ""),
        rows(",", " G0 -> D1:1 -> N", ","),
        old_header + "1,0,1048576,G0,B01,N0,1,1234.500,0.001,0x1,0x2\n1,ALL,1048576,ALL,B01,ALL,1,"
                     "9.0,0.1,ALL,ALL\n1,ALL,1048576,ALL,ALL,ALL,ALL,8.0,0.1,ALL,ALL\n"}) {
    EXPECT_THAT(Described(Parsed(text)),
                ElementsAre("transferbench size=1M transfer=G0->D1:1->N (bandwidth): 1234.5 GB/s"))
        << text;
  }
}

TEST(TransferBench, ThePresetsTablesAreReadCellByCell) {
  EXPECT_THAT(Read("transferbench_presets.txt"),
              ElementsAre("transferbench executor=DMA preset=p2p size=1M transfer=CPU0->GPU0 "
                          "ways=2 (bandwidth): 11 GB/s",
                          HasSubstr("CPU0<-GPU0 ways=2 (bandwidth): 12 "),
                          HasSubstr("a2a size=1M transfer=GPU0->GPU1 (bandwidth): 40.5 "),
                          HasSubstr("aggregate by CPU time (bandwidth): 79 "),
                          HasSubstr("sub_executors=4 transfer=CPU0 (bandwidth): 15.5 "),
                          HasSubstr("transfer=GPU1 (bandwidth): 30.5 ")));
}

TEST(Regex, NamedGroupsAreFieldsOrParamsAndMatchesOfOneSeriesAreOneRun) {
  EXPECT_THAT(
      Described(Parsed(
          "fft n=8 took 2 ms\nnoise\nfft n=8 took 1,500.0 us\nfft n=9 took 4 ms\n",
          {.regex = Regex(R"((?<benchmark>\w+) n=(?P<n>\d+) took (?P<value>\S+) (?P<unit>\w+))")})),
      ElementsAre("fft n=8: 2 1.5 ms", "fft n=9: 4 ms"));
}

TEST(ToolFormats, TheGpuIsItsPlainModelAndVersionsAreInTheEnvironment) {
  const std::string blas = "hipBLASLt version: 1200\n" +
                           Edited(Fixture("hipblaslt.txt"), "gfx942", "gfx942:sramecc+:xnack-");
  EXPECT_EQ(Parsed(blas).at(0).environment,
            (TextMap{{"architecture", "gfx942"}, {"gpu", "Card M"}, {"hipblaslt", "1200"}}));
  const std::string bandwidth =
      Edited(Edited(Fixture("nvbandwidth.json"), ":00)", ":00): (rig-07)"), "\"GPU Device",
             R"("version": "v0.8", "GPU Device)");
  EXPECT_EQ(Parsed(bandwidth).at(0).environment,
            (TextMap{{"gpu", "Card A"}, {"host", "rig-07"}, {"nvbandwidth", "v0.8"}}));
}

TEST(ToolFormats, OurOwnResultsMayQuoteATool) {
  EXPECT_THAT(Described(Parsed("benchmark,value,unit,outcome,detail\n"
                               "rocblas-gemm,,,failed,rocblas_status_invalid_size\n"
                               "copy,7,GB/s,,\n")),
              ElementsAre("rocblas-gemm: failed", "copy: 7 GB/s"));
  EXPECT_THAT(Described(Parsed("Testing the link ... PASS\n"
                               R"({"benchmark": "copy", "unit": "GB/s", "samples": [7]})")),
              ElementsAre("copy: 7 GB/s"));
}

// A file that is imported again after an upgrade adds nothing only while its ids stay the same.
TEST(ToolFormats, IdsAreThoseOfTheFirstRelease) {
  for (const auto& [fixture, id] : TextMap{}) {
    EXPECT_EQ(Parsed(Fixture(fixture)).at(0).id, id) << fixture;
  }
}

TEST(ToolFormats, AFigureThatTwoRunsShareIsNoRepeat) {
  std::string other = Fixture("nvbandwidth.txt");
  other.replace(other.find("810.00"), 3, "811");
  EXPECT_NE(Parsed(other)[0].id, Parsed(Fixture("nvbandwidth.txt"))[0].id);
}

TEST(ToolFormats, EveryRealSampleIsReadWithTheRightValues) {
  const auto folder = RecordedFile("formats/");
  if (!folder) GTEST_SKIP() << "BENCHWATCH_TEST_DATA is not set";
  // The number of results, and the first sample of the first and of the last that has any.
  const std::map<std::string, std::tuple<std::size_t, double, double>> expected{
      {"babelstream/v3.3-gfx906.txt", {5, 815657.882, 767118.445}},
      {"babelstream/v3.4-a100-four-sizes.txt", {20, 1386507.387, 1384617.538}},
      {"google-benchmark/fib-2019.json", {2, 214.98980114547953, 27455.600415007055}},
      {"google-benchmark/handmade-old-schema.json", {14, 10, 1}},
      {"google-benchmark/v1.7.1-all-row-kinds.json", {6, 28.886132681545302, 0.32008547765886552}},
      {"hipblaslt-bench/verified.txt", {1, 10.4, 10.4}},
      {"hipblaslt-bench/with-clocks.txt", {1, 10.9, 10.9}},
      {"nccl-tests/allgather-a100.txt", {60, 34.27, 32669}},
      {"nccl-tests/allreduce-a100.txt", {66, 35.2, 63959}},
      {"nccl-tests/alltoall-a100.txt", {60, 1.63, 33234}},
      {"nccl-tests/reduce-a100.txt", {66, 36.9, 37539}},
      {"nvbandwidth/v0.5-verbose.json", {32, 12.3964, 649.879}},
      {"nvbandwidth/v0.6-gh200.txt", {22, 369.36, 772.58}},
      {"nvbandwidth/v0.8-h200.txt", {8, 55.52, 1189.04}},
      {"pytest-benchmark/v3-truncated-data.json",
       {2, 2.2300000000363696e-05, 0.0029605825000003083}},
      {"rocblas-bench/gemm-five-runs.txt", {5, 102694, 6336.5}},
      {"rrperf/flat-gfx950/gemm-000000.yaml", {1, 484887, 484887}},
      {"rrperf/nested-base/gemm-000000.yaml", {1, 123456, 123456}},
      {"transferbench/a2asweep-mi300x.txt", {36, 120.38, 275.38}},
      {"transferbench/boxed-two-executors.txt", {5, 4.476, 0.891}},
      {"transferbench/p2p-mi300x.txt", {370, 37.62, 92.76}},
      {"transferbench/v1.52-h200-iterations.txt", {10, 54.924, 24.084}},
      {"transferbench/v1.52-h200.txt", {10, 55.373, 19.658}}};
  std::map<std::string, std::tuple<std::size_t, double, double>> found;
  const auto take = [&](const std::string& path, std::vector<ReadResult> results) {
    const std::size_t count = results.size();
    std::erase_if(results,
                  [](const ReadResult& result) { return result.measurement.samples.empty(); });
    found[path.substr(folder->size())] = {count, results.front().measurement.samples[0],
                                          results.back().measurement.samples[0]};
  };
  EXPECT_EQ(ForEachResultFile({*folder}, {}, take), ExitStatus::kFine);
  EXPECT_THAT(found, SizeIs(48));
  for (const auto& [name, figures] : expected) EXPECT_EQ(found[name], figures) << name;
  EXPECT_EQ(std::get<1>(found["benchmarktools/estimates.json"]), 31028);
  EXPECT_EQ(std::get<1>(found["hyperfine/two-commands.json"]), 0.10586876872);
  EXPECT_EQ(std::get<1>(found["nvbench/ref.json"]), 0.0010034715849794225);
}

}  // namespace
}  // namespace benchwatch::tool_formats_test
