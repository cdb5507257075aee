#include "agent/delivery/outbox.h"

#include <filesystem>
#include <sstream>

#include "tests/support/helpers.h"

namespace benchwatch::agent::outbox_test {
namespace {

class OutboxTest : public testing::Test {
 protected:
  OutboxTest() {
    for (int hour = 0; hour < 3; ++hour) outbox_->Append(RunAt(hour, 100));
  }

  static constexpr std::size_t kPlenty = 1'000'000;
  TemporaryFolder folder_;
  std::string file_ = folder_.File("outbox.db");
  std::ostringstream logged_;
  Log log_{logged_};
  std::optional<Outbox> outbox_{std::in_place, file_, log_};
};

TEST_F(OutboxTest, KeepsResultsAcrossRestartsUntilTheyAreConfirmed) {
  const PendingResults first = outbox_->Peek(2, kPlenty);
  outbox_.emplace(file_, log_);
  EXPECT_THAT(outbox_->Peek(2, kPlenty).measurements, ElementsAre(RunAt(0, 100), RunAt(1, 100)));

  outbox_->Confirm(first.last, /*dropped=*/1);
  outbox_.emplace(file_, log_);
  EXPECT_THAT(outbox_->Peek(2, kPlenty).measurements, ElementsAre(RunAt(2, 100)));
  EXPECT_EQ(outbox_->State().waiting, 1);
  EXPECT_EQ(outbox_->State().dropped, 1);
}

TEST_F(OutboxTest, AnOldConfirmationNeverRemovesANewResult) {
  const std::int64_t last = outbox_->Peek(kPlenty, kPlenty).last;
  outbox_->Confirm(last, 0);
  outbox_->Append(RunAt(3, 100));
  outbox_->Confirm(last, 0);
  EXPECT_EQ(outbox_->State().waiting, 1);
}

TEST_F(OutboxTest, AResultLargerThanABatchGoesAlone) {
  EXPECT_THAT(outbox_->Peek(kPlenty, 1).measurements, ElementsAre(RunAt(0, 100)));
}

TEST_F(OutboxTest, ADamagedEntryDoesNotBlockThoseBehindIt) {
  const std::array<std::string_view, 1> already_made{""};
  SqliteDatabase(file_, {0x42574F42, already_made})
      .Execute("UPDATE results SET line = '{' WHERE sequence = 1");
  const PendingResults pending = outbox_->Peek(kPlenty, kPlenty);
  EXPECT_EQ(pending.unreadable, 1);
  EXPECT_THAT(pending.measurements, SizeIs(2));
}

TEST_F(OutboxTest, OverItsCapacityItDropsTheOldestAndCountsEach) {
  outbox_->SetCapacity(2000);
  for (int hour = 3; hour < 100; ++hour) outbox_->Append(RunAt(hour, 100));
  outbox_.emplace(file_, log_);
  const OutboxState state = outbox_->State();
  EXPECT_THAT(state.waiting, AllOf(testing::Gt(5), testing::Lt(15)));
  EXPECT_EQ(state.waiting + state.dropped, 100);
  EXPECT_EQ(outbox_->Peek(kPlenty, kPlenty).measurements.back(), RunAt(99, 100));
  EXPECT_THAT(logged_.str(), HasSubstr("raise outbox_size"));
}

TEST_F(OutboxTest, AFileThatIsCutShortLosesOnlyItsEndAndNothingConfirmedIsCounted) {
  for (int hour = 3; hour < 200; ++hour) outbox_->Append(RunAt(hour, 100));
  outbox_->Confirm(outbox_->Peek(50, kPlenty).last, 0);
  outbox_.reset();
  std::filesystem::resize_file(file_, std::filesystem::file_size(file_) - 4096);
  const OutboxState state = outbox_.emplace(file_, log_).State();
  EXPECT_THAT(state.dropped, AllOf(testing::Gt(0), testing::Lt(40)));
  EXPECT_EQ(state.waiting + state.dropped, 150);
}

TEST_F(OutboxTest, ADamagedFileIsSetAsideAndEachResultIsSavedOrCounted) {
  for (int hour = 3; hour < 200; ++hour) outbox_->Append(RunAt(hour, 100));
  outbox_.reset();
  std::string bytes = ReadBytes(file_);
  WriteFile(file_, bytes.replace(bytes.size() - 3 * 4096, 4096, 4096, 'x'));
  outbox_.emplace(file_, log_);

  const OutboxState state = outbox_->State();
  EXPECT_THAT(state.dropped, AllOf(testing::Gt(0), testing::Lt(40)));
  EXPECT_EQ(state.waiting + state.dropped, 200);
  EXPECT_THAT(outbox_->Peek(1, kPlenty).measurements, ElementsAre(RunAt(0, 100)));
  EXPECT_THAT(state.problem, HasSubstr("remove " + file_ + ".damaged-1"));
  std::filesystem::remove(file_ + ".damaged-1");
  EXPECT_EQ(outbox_->State().problem, "");
}

}  // namespace
}  // namespace benchwatch::agent::outbox_test
