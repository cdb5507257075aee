#include "daemon/store/encoding/messages.h"

#include "core/sql/sql_database.h"
#include "tests/support/helpers.h"

namespace benchwatch::daemon::messages_test {
namespace {

TEST(StoredMessages, AFindingKeepsTheFieldsThatOnlyTheDaemonUses) {
  const Finding finding{.first_bad = {kStart, 3},
                        .run_spacing = 1h,
                        .gap = Gap{100, 110, 120},
                        .gpu_index = 0,
                        .calm_since = 0,
                        .began = kStart - 1h,
                        .ended = kStart + 1h,
                        .evidence_until = {kStart + 2h, 9},
                        .held_back = true};
  EXPECT_EQ(DecodeFinding(Encode(finding)), finding);
  EXPECT_EQ(DecodeFinding(Encode(Finding())), Finding());
}

TEST(StoredMessages, BytesThatAreNotUtf8AreReplacedAndLoseNothingElse) {
  const Finding finding = DecodeFinding(Encode(
      Finding{.detail = "a\xff", .differences = {{.name = "\xc3"}}, .command = {"ok", "\xfe"}}));
  EXPECT_EQ(finding.detail, "a\uFFFD");
  EXPECT_EQ(finding.differences.at(0).name, "\uFFFD");
  EXPECT_THAT(finding.command, ElementsAre("ok", "\uFFFD"));
}

TEST(StoredMessages, AReportThatDiffersOnlyInItsTimeGivesTheSameBytes) {
  AgentReport report{.labels = {{"a", "1"}, {"b", "2"}, {"c", "3"}, {"d", "4"}}};
  const std::string first = Encode(report);
  report.time = kStart;
  EXPECT_EQ(Encode(report), first);
}

TEST(StoredMessages, BytesThatAreNoMessageAreAStoreError) {
  EXPECT_THROW(DecodeChange("\xff\xff"), StoreError);
}

}  // namespace
}  // namespace benchwatch::daemon::messages_test
