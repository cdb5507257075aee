#include "core/base/csv.h"

#include "tests/support/helpers.h"

namespace benchwatch::csv_test {
namespace {

TEST(Csv, ReadsWhatSpreadsheetsWriteAndWritesNoFormula) {
  const auto rows = ParseCsv("a; b \r\n;\r\n\"x;\"\"y\";2\r\n", "t.csv");
  ASSERT_THAT(rows, SizeIs(2));
  EXPECT_THAT(rows[1].cells, ElementsAre("x;\"y", "2"));
  EXPECT_EQ(rows[1].line, 3U);
  EXPECT_THAT(ErrorOf([] { ParseCsv("a\n\"b", "t.csv"); }), StartsWith("t.csv:2: a quote"));
  EXPECT_EQ(CsvLine({"=cmd()", "-1.5", "a,\"b"}), "'=cmd(),-1.5,\"a,\"\"b\"\n");
}

}  // namespace
}  // namespace benchwatch::csv_test
