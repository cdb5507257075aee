#include "agent/outbox.h"

#include "tests/support/helpers.h"

namespace benchwatch {
namespace {

class OutboxTest : public testing::Test {
 protected:
  OutboxTest() {
    for (int hour = 0; hour < 3; ++hour) outbox_->Append(RunAt(hour, 100));
  }

  static constexpr std::size_t kPlenty = 1'000'000;
  TemporaryFolder folder_;
  std::string file_ = folder_.File("outbox.db");
  std::optional<Outbox> outbox_{file_};
};

TEST_F(OutboxTest, KeepsResultsAcrossRestartsUntilTheyAreConfirmed) {
  const PendingResults first = outbox_->Peek(2, kPlenty);
  outbox_.emplace(file_);
  EXPECT_THAT(outbox_->Peek(2, kPlenty).measurements, ElementsAre(RunAt(0, 100), RunAt(1, 100)));

  outbox_->Confirm(first.last, /*dropped=*/1);
  outbox_.emplace(file_);
  EXPECT_THAT(outbox_->Peek(2, kPlenty).measurements, ElementsAre(RunAt(2, 100)));
  EXPECT_EQ(outbox_->Counts().waiting, 1);
  EXPECT_EQ(outbox_->Counts().dropped, 1);
}

TEST_F(OutboxTest, AnOldConfirmationNeverRemovesANewResult) {
  const std::int64_t last = outbox_->Peek(kPlenty, kPlenty).last;
  outbox_->Confirm(last, 0);
  outbox_->Append(RunAt(3, 100));
  outbox_->Confirm(last, 0);
  EXPECT_EQ(outbox_->Counts().waiting, 1);
}

TEST_F(OutboxTest, AResultLargerThanABatchGoesAlone) {
  EXPECT_THAT(outbox_->Peek(kPlenty, 1).measurements, ElementsAre(RunAt(0, 100)));
}

TEST_F(OutboxTest, ADamagedEntryDoesNotBlockThoseBehindIt) {
  const std::array<std::string_view, 1> already_made{""};
  Database(file_, {0x42574F42, already_made})
      .Execute("UPDATE results SET line = '{' WHERE sequence = 1");
  const PendingResults pending = outbox_->Peek(kPlenty, kPlenty);
  EXPECT_EQ(pending.unreadable, 1);
  EXPECT_THAT(pending.measurements, SizeIs(2));
}

}  // namespace
}  // namespace benchwatch
