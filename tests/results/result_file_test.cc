#include "core/formats/result_file.h"

#include "core/formats/measurement_json.h"
#include "tests/support/helpers.h"

namespace benchwatch {
namespace {

Measurement ReadOne(const std::string& text) {
  return ParseResults(text, "r.jsonl").at(0).measurement;
}

std::string Complaint(const std::string& text) {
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
  EXPECT_EQ(Complaint("\r\n"
                      R"({"benchmark": "b", "samples": [1, "2 ms"]})"),
            "r.jsonl:2: \"samples[1]\" is \"2 ms\", which is not a number\n"
            "  fix: write numbers without quotes or units");
  EXPECT_THAT(Complaint(R"({"samples": [1]})"), StartsWith("r.jsonl:1: \"benchmark\" is missing"));
  EXPECT_THAT(Complaint(R"({"benchmark": "b"})"), HasSubstr("ok has no samples"));
  EXPECT_THAT(Complaint(R"({"benchmark": "b", "samples": [1)"), HasSubstr("not valid JSON"));
  EXPECT_THAT(Complaint(R"({"benchmark": "b", "samples": [1e999]})"), HasSubstr("r.jsonl:1"));
  EXPECT_THAT(Complaint(R"({"benchmark": "a", "benchmark": "b"})"), HasSubstr("given twice"));
  EXPECT_THAT(Complaint(R"({"benchmark": "b", "outcome": "meh"})"), HasSubstr("use one of: ok,"));
  EXPECT_THAT(Complaint(R"({"benchmark": "b", "time": "3/4/26"})"), HasSubstr("--date-order"));
  EXPECT_THAT(Complaint(std::string(100'000, '[')), HasSubstr("nested over 64 deep"));
  EXPECT_THAT(Complaint("\n"), StartsWith("r.jsonl: holds no results"));
}

TEST(ResultLines, OneSeriesCannotMixDimensions) {
  EXPECT_THAT(Complaint(R"({"benchmark": "b", "unit": "ms", "samples": [1]}
                           {"benchmark": "b", "unit": "us", "samples": [1]}
                           {"benchmark": "b", "unit": "GB/s", "samples": [1]})"),
              StartsWith("r.jsonl:3: this run has GB/s, which cannot be converted"));
}

}  // namespace
}  // namespace benchwatch
