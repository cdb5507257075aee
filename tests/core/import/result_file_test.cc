#include "core/import/result_file.h"

#include <unistd.h>

#include "core/import/file_walk.h"
#include "core/json/measurement_json.h"
#include "core/os/temporary_folder.h"
#include "tests/support/samples.h"

namespace benchwatch::result_file_test {
namespace {

Measurement ReadOne(const std::string& text) {
  return ParseResults(text, "r.jsonl").at(0).measurement;
}

std::string DescribeProblem(const std::string& text) {
  return ErrorOf([&] { ParseResults(text, "r.jsonl"); });
}

TEST(ResultLines, NeedOnlyABenchmarkAndSamples) {
  const Measurement run = ReadOne(R"({"benchmark": "sort", "samples": [3], "future": {"x": 1}})");
  EXPECT_EQ(run.key, (SeriesKey{.benchmark = "sort", .metric = "time"}));
  EXPECT_EQ(run.outcome, Outcome::kOk);
  EXPECT_THAT(run.samples, ElementsAre(3));
}

TEST(ResultLines, EveryFieldSurvivesWritingAndReading) {
  for (const auto& [run, place] : ReadResultFile(TestFile("fixtures/every_field.jsonl"))) {
    EXPECT_EQ(ReadOne(ToJson(run).Dump()), run) << place;
  }
}

TEST(ResultLines, ParamsAreSpelledOneWay) {
  EXPECT_EQ(
      ReadOne(R"({"benchmark":"b","samples":[1],"params":{"m":8192.0,"t":true,"x":null}})").key,
      ReadOne(R"({"benchmark":"b","samples":[1],"params":{"t":"true","m":"8192"}})").key);
}

TEST(ResultLines, EqualRunsGetDifferentIdsThatNeverChange) {
  const std::string line = R"({"benchmark": "sort", "samples": [3]})";
  const auto results = ParseResults(line + "\n" + line, "r.jsonl");
  // The first half of SHA-256 over "<the same of the canonical line>:<occurrence>".
  EXPECT_EQ(results.at(0).measurement.id, "9b45967396d8a9d0c71385af16d2a9cc");
  EXPECT_EQ(results.at(1).measurement.id, "30a88848012e18cb9b74c29aa348cc9e");
  EXPECT_EQ(ReadOne(R"({"samples":[3.0],"benchmark":"sort"})").id, results.at(0).measurement.id);
}

TEST(ResultLines, AreReadAsWindowsSavesThem) {
  const std::string line = R"({"benchmark": "sort", "samples": [3]})";
  std::string utf16 = "\xFF\xFE";
  for (const char c : line + "\r\n") utf16 += std::string{c, '\0'};
  const TemporaryFolder folder;
  for (const std::string& bytes : {"\xEF\xBB\xBF\r\n" + line + "\r\n\r\n", utf16}) {
    WriteFile(folder.File("r"), bytes);
    EXPECT_EQ(ReadResultFile(folder.File("r")).at(0).measurement, ReadOne(line));
  }
}

TEST(ResultLines, AMistakeNamesItsLineCauseAndRemedy) {
  EXPECT_EQ(DescribeProblem("\r\n"
                            R"({"benchmark": "b", "samples": [1, "2 ms"]})"),
            "r.jsonl:2: \"samples[1]\" is \"2 ms\", which is not a number\n"
            "  fix: write numbers without quotes or units");
  EXPECT_THAT(DescribeProblem(R"({"samples": [1]})"),
              StartsWith("r.jsonl:1: \"benchmark\" is missing"));
  EXPECT_THAT(DescribeProblem(R"({"benchmark": "b"})"), HasSubstr("ok has no samples"));
  EXPECT_THAT(DescribeProblem(R"({"benchmark": "b", "samples": [1)"), HasSubstr("not valid JSON"));
  EXPECT_THAT(DescribeProblem(R"({"benchmark": "b", "samples": [1e999]})"), HasSubstr("r.jsonl:1"));
  EXPECT_THAT(DescribeProblem(R"({"benchmark": "a", "benchmark": "b"})"), HasSubstr("given twice"));
  EXPECT_THAT(DescribeProblem(R"({"benchmark": "b", "outcome": "meh"})"),
              HasSubstr("use one of: ok,"));
  EXPECT_THAT(DescribeProblem(R"({"benchmark": "b", "time": "3/4/26"})"),
              HasSubstr("--date-order"));
  EXPECT_THAT(DescribeProblem(std::string(100'000, '[')), HasSubstr("nested over 64 deep"));
  EXPECT_THAT(DescribeProblem("\n"), StartsWith("r.jsonl: holds no results"));
}

TEST(ResultLines, OneSeriesCannotMixDimensions) {
  EXPECT_THAT(DescribeProblem(R"({"benchmark": "b", "unit": "ms", "samples": [1]}
                           {"benchmark": "b", "unit": "us", "samples": [1]}
                           {"benchmark": "b", "unit": "GB/s", "samples": [1]})"),
              StartsWith("r.jsonl:3: this run has GB/s, which cannot be converted"));
}

TEST(ResultLines, LogLinesAreAllowedOnlyWhereTheNameDoesNotPromiseLines) {
  const std::string text =
      "[ 50%] starting\n"
      R"({"benchmark": "b", "samples": [1]})"
      "\n";
  EXPECT_THAT(Described(Parsed(text)), ElementsAre("b: 1 "));
  EXPECT_THAT(DescribeProblem(text), StartsWith("r.jsonl:1: not valid JSON"));
  EXPECT_THAT(ErrorOf([&] { Parsed(text + R"(mark": "b", "samples": [2]})"); }),
              StartsWith("in.txt:3: not valid JSON"));
}

TEST(ResultLines, ALineThatWasCutOffIsBlamedAndNotTheNext) {
  EXPECT_THAT(
      DescribeProblem(
          "{\"benchmark\": \"b\", \"samples\": [1\n{\"benchmark\": \"b\", \"samples\": [1]}\n"),
      StartsWith("r.jsonl:1:"));
}

TEST(ResultCsv, RowsThatShareARunAreItsSamples) {
  EXPECT_THAT(Described(Parsed(Fixture("table.csv"))),
              ElementsAre("sort: 1.5 1.6 ms", "sort: failed", "merge, 2-way: 1234.25 ms"));
  const std::vector<Measurement> bare = Parsed("index,time,value\n0,,7\n1,,7\n");
  EXPECT_THAT(Described(bare), ElementsAre("in: 7 ", "in: 7 "));
  EXPECT_NE(bare[0].id, bare[1].id);
}

TEST(ResultCsv, ASpreadsheetsVersionReadsTheSame) {
  EXPECT_EQ(Parsed("sep=;\r\nNightly values, March\r\n;;;\r\n"
                   " Benchmark ;RUN;Time;Value;Unit;Outcome\r\n"
                   "sort;1;01/03/2026 00:00;1,5;ms;\r\n\r\n"
                   "sort;1;01/03/2026 00:00;1.600;us;\r\n"
                   "sort;2;25 Mar 2026;;;Failed\r\n"
                   "merge, 2-way;;25/03/2026 12:30 PM;1.234,25;ms;ok;\r\n"
                   "Total;;;2.835,75;;\r\n"),
            Parsed(Fixture("table.csv")));
}

TEST(ResultCsv, AUnitMayStandInTheHeaderUnderItOrInTheCell) {
  for (const char* text : {"Value (ms)\n2,5\n", "run,value\n,[ms]\n,2.5\n", "value\n2.5 ms\n"}) {
    EXPECT_THAT(Described(Parsed(text)), ElementsAre("in: 2.5 ms")) << text;
  }
}

TEST(ResultCsv, WhatIsAmbiguousNamesTheFlagThatSettlesIt) {
  const std::string date = "time,value\n03/04/2026,1\n";
  EXPECT_EQ(ErrorOf([&] { Parsed(date); }),
            "in.txt:2: \"03/04/2026\" is ambiguous: its day or its month may be first\n"
            "  fix: say which with --date-order dmy or --date-order mdy");
  EXPECT_EQ(Parsed(date, {.date_order = DateOrder::kMonthFirst})[0].time, kStart + 3 * 24h);
  const std::string number = "run,value\n1,\"1,234\"\n";
  EXPECT_THAT(ErrorOf([&] { Parsed(number); }), HasSubstr("--decimal"));
  EXPECT_THAT(Parsed(number, {.decimal_mark = '.'})[0].samples, ElementsAre(1234));
  EXPECT_THAT(Parsed(number, {.decimal_mark = ','})[0].samples, ElementsAre(1.234));
}

TEST(ResultCsv, WhatCannotBeRightIsRefused) {
  for (const auto& [text, complaint] : TextMap{
           {"run,value\n1,2,5\n", "in.txt:2: this row has more cells"},
           {"run,value\n1,\n", "in.txt:2: the value is missing"},
           {"run,value\n1,NaN\n", "in.txt:2: \"NaN\" is not a number"},
           {"run;value\n1;2,5\n2;2.5\n", "in.txt:3: \"2.5\" is not a number with"},
           {"time,value\n25/03/2026,1\n03/25/2026,1\n", "in.txt:3: \"03/25/2026\" is not a date"},
           {"time,value\n2026-03-01 03:00:,1\n", "in.txt:2: \"2026-03-01 03:00:\" is not a date"},
           {"value,Value\n1,2\n", "in.txt:1: two columns"},
           {"benchmark,value\ncaf\xe9,1\n", "in.txt:2: this is not UTF-8"}}) {
    const std::string input = text;
    EXPECT_THAT(ErrorOf([&] { Parsed(input); }), StartsWith(complaint));
  }
}

TEST(ReadingSettings, FillInWhatIsMissingAndReplaceNothing) {
  const Measurement run = Parsed(R"({"benchmark": "b", "host": "own", "samples": [1]})",
                                 {.host = "given", .commit = "abc", .time = kStart})[0];
  EXPECT_EQ(run.key.host, "own");
  EXPECT_EQ(run.commit, "abc");
  EXPECT_EQ(run.time, kStart);
}

TEST(ReadingSettings, APoolKeepsTheMachineAsEnvironmentAndModelsApart) {
  const std::vector<Measurement> runs =
      Parsed(Fixture("nvbandwidth.txt"), {.host = "runner-9", .pool = "ci"});
  EXPECT_EQ(runs[0].key.host, "ci");
  EXPECT_EQ(runs[0].key.device, "Card B");
  EXPECT_EQ(runs[1].key.device, "Card A");
  EXPECT_EQ(runs[0].environment.at("host"), "runner-9");
  EXPECT_EQ(runs[0].environment.at("device"), "gpu1");
}

TEST(FileWalk, IsWalkedInNaturalOrderPastBadAndForeignFiles) {
  const TemporaryFolder folder;
  for (const auto& [name, text] : TextMap{{"run-10.csv", "value\n10\n"},
                                          {"run-9.csv", "value\n9\n"},
                                          {"bad.csv", "value\n1\nx\n"},
                                          {"README", "Results\n"}}) {
    WriteFile(folder.File(name), text);
  }
  ASSERT_EQ(symlink(".", folder.File("loop").c_str()), 0);
  std::vector<double> values;
  std::vector<std::string> bad;
  std::string warnings;
  const auto take = [&](const std::string& /*path*/, const std::vector<ReadResult>& results) {
    values.push_back(results[0].measurement.samples[0]);
  };
  EXPECT_EQ(ForEachResultFile({folder.path()},
                              {.warn = [&](const Error& error) { warnings += error.what(); }}, take,
                              &bad),
            ExitStatus::kBadInput);
  EXPECT_THAT(values, ElementsAre(9, 10));
  EXPECT_THAT(bad, ElementsAre(folder.File("bad.csv")));
  EXPECT_THAT(warnings, HasSubstr("passed over 1 file in no known format: README"));
}

TEST(FileWalk, AHugeFileIsRefusedWithoutBeingRead) {
  const TemporaryFolder folder;
  WriteFile(folder.File("huge"), "value\n");
  ASSERT_EQ(truncate(folder.File("huge").c_str(), kLargestFile + 1), 0);
  EXPECT_THAT(ErrorOf([&] { ReadResultFile(folder.File("huge")); }),
              HasSubstr("over the limit of 1 GiB"));
}

}  // namespace
}  // namespace benchwatch::result_file_test
