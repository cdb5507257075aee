// A file that is read in pieces gives what it gives when it is read whole.

#include "core/import/large_files/result_stream.h"

#include <fmt/core.h>

#include "core/base/text.h"
#include "core/os/temporary_folder.h"
#include "tests/support/samples.h"

namespace benchwatch::result_stream_test {
namespace {

constexpr int kRows = 9000;  // Three pieces.

std::string Rows(const std::function<std::string(int)>& row) {
  std::string text;
  for (int i = 0; i < kRows; ++i) text += row(i);
  return text;
}

std::string ResultLine(int i) {
  return fmt::format(R"({{"benchmark": "b", "samples": [{}]}})", i % 7) + "\n";
}

class ResultStreamTest : public testing::Test {
 protected:
  struct Reading {
    std::vector<Measurement> results;
    std::vector<std::string> places;
    std::vector<std::string> warnings;
    std::string error;
  };

  static Reading Read(const std::string& path, ReadingSettings settings, bool in_pieces) {
    Reading reading;
    settings.warn = [&](const Error& warning) { reading.warnings.emplace_back(warning.what()); };
    const auto take = [&](const ReadResult& result) {
      reading.results.push_back(result.measurement);
      reading.places.push_back(result.place);
    };
    reading.error = ErrorOf([&] {
      if (in_pieces) return StreamResultFile(path, settings, take);
      for (const ReadResult& result : ReadResultFile(path, settings)) take(result);
    });
    return reading;
  }

  // Returns what reading in pieces gives.
  Reading ExpectAsWhole(const std::string& name, const std::string& text,
                        const ReadingSettings& settings = {}) {
    WriteFile(folder_.File(name), text);
    Reading pieces = Read(folder_.File(name), settings, /*in_pieces=*/true);
    const Reading whole = Read(folder_.File(name), settings, /*in_pieces=*/false);
    EXPECT_EQ(pieces.error, whole.error);
    EXPECT_EQ(pieces.warnings, whole.warnings);
    if (whole.error.empty()) {
      EXPECT_TRUE(pieces.results == whole.results);
      EXPECT_TRUE(pieces.places == whole.places);
    }
    return pieces;
  }

  TemporaryFolder folder_;
};

TEST_F(ResultStreamTest, EqualLinesInDifferentPiecesKeepTheirOwnIds) {
  const Reading reading = ExpectAsWhole("a.jsonl", Rows(ResultLine), {.host = "h", .pool = "ci"});
  ASSERT_THAT(reading.results, SizeIs(kRows));
  EXPECT_NE(reading.results[0].id, reading.results[7000].id);
}

TEST_F(ResultStreamTest, CellsOfLaterPiecesAreNotTakenForPrefixesOrDebugMessages) {
  const auto row = [](int /*i*/) { return "2026-03-01 01:00:00 +0100,1,a:1:1 [0] NCCL WARN x\n"; };
  const Reading reading = ExpectAsWhole("a.csv", "time,value,detail\n" + Rows(row));
  ASSERT_THAT(reading.results, SizeIs(kRows));
  EXPECT_EQ(reading.results.back().time, kStart);
  EXPECT_EQ(reading.results.back().detail, "a:1:1 [0] NCCL WARN x");
}

TEST_F(ResultStreamTest, LongLogsLoseTheirPrefixesToo) {
  const auto line = [](int i) { return "0: " + ResultLine(i); };
  EXPECT_THAT(ExpectAsWhole("a.log", Rows(line)).results, SizeIs(kRows));
  const auto row = [](int /*i*/) { return "0: sort,1\n"; };
  EXPECT_THAT(ExpectAsWhole("b.log", "0: benchmark,value\n" + Rows(row)).results, SizeIs(kRows));
}

TEST_F(ResultStreamTest, ObjectsOfSeveralLinesAmongLogLinesAreNotCut) {
  const auto object = [](int i) {
    return i % 3 == 0 ? "[step {\r\n{\r\n \"benchmark\": \"}\\\"\",\r\n \"samples\": [1]\r\n}\r\n"
                      : "";
  };
  EXPECT_THAT(ExpectAsWhole("a.log", Rows(object)).results, SizeIs(kRows / 3));
}

TEST_F(ResultStreamTest, AFaultInALaterPieceNamesItsLineAfterEarlierResultsWereGiven) {
  const Reading lines = ExpectAsWhole("a.jsonl", Rows(ResultLine) + "{\"benchmark\": oops}\n");
  EXPECT_THAT(lines.error, HasSubstr("a.jsonl:9001"));
  EXPECT_THAT(lines.results, SizeIs(8192));
  const std::string rows = Rows([](int /*row*/) { return "1\r"; });
  EXPECT_THAT(ExpectAsWhole("a.csv", "value\r" + rows + "oops\r").error, HasSubstr("a.csv:9002"));
}

TEST_F(ResultStreamTest, ACsvIsSettledByItsLastRowsAndItsRunsAreGatheredFromAllOver) {
  const auto row = [](int i) {
    return fmt::format("b,{},03/04/2026,\"1,{:03}\",\"two\nlines\"\n", i % 50, i % 1000);
  };
  const Reading reading = ExpectAsWhole(
      "a.csv", "On a 24\" rack\nbenchmark,run,time,value,detail\n,,,(ms),\n" + Rows(row) +
                   "b,last,25/04/2026,\"2,5\",\nTotal,,,99,\n" + std::string(5000, '\n'));
  ASSERT_THAT(reading.results, SizeIs(51));
  EXPECT_THAT(reading.results[1].samples, SizeIs(kRows / 50));
  EXPECT_EQ(reading.results[1].samples[0], 1.001);
  EXPECT_EQ(reading.results[1].unit, "ms");
  EXPECT_EQ(reading.results[1].time, kStart + std::chrono::days(33));
  EXPECT_THAT(reading.warnings, ElementsAre(HasSubstr("this row is a total")));
}

TEST_F(ResultStreamTest, Utf16IsConvertedAcrossBlocks) {
  // The second name is one character of two 16-bit units.
  std::string bytes = "\xFF\xFE";
  for (const char c :
       "benchmark,value\n" + Rows([](int i) { return i % 2 ? "a,1\n" : "@,22\n"; })) {
    bytes += c == '@' ? std::string("\x3D\xD8\x80\xDE") : std::string{c, '\0'};
  }
  const Reading reading = ExpectAsWhole("a.csv", bytes);
  ASSERT_THAT(reading.results, SizeIs(kRows));
  EXPECT_EQ(reading.results[kRows - 2].key.benchmark, "\U0001F680");
  EXPECT_THAT(ExpectAsWhole("a.csv", bytes + "x").error, HasSubstr("cannot be read as UTF-16"));
}

TEST_F(ResultStreamTest, AnotherToolsLongLogIsReadWholeAndNeverLostAfterResultLines) {
  const std::string noise = Rows([](int /*row*/) { return "starting\n"; });
  EXPECT_THAT(ExpectAsWhole("a.log", noise + Fixture("nccl.txt")).results, Not(IsEmpty()));
  WriteFile(folder_.File("b.log"), ResultLine(1) + noise + Fixture("nccl.txt"));
  EXPECT_THAT(Read(folder_.File("b.log"), {}, /*in_pieces=*/true).error,
              HasSubstr("result lines are followed here by nccl-tests"));
}

}  // namespace
}  // namespace benchwatch::result_stream_test
