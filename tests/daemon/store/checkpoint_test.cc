// Checkpoints follow from the runs, so no fault in one may cost a result or an alert.

#include <fstream>

#include "daemon/store/sqlite/schema.h"
#include "tests/daemon/rig.h"

namespace benchwatch::daemon::checkpoint_test {
namespace {

class CheckpointTest : public SqliteRig {
 protected:
  CheckpointTest() {
    Take(Runs(40, 100));
    CloseStore();
  }

  void ExpectAnAlertOnTime() {
    Restart();
    EXPECT_EQ(History().standing.runs, 40);
    EXPECT_EQ(Take(Runs(3, 110)).stored, 3);
    EXPECT_THAT(Messages(), ElementsAre(StartsWith("ALERT #1 rig-07 GPU-1: gemm is 10% slower")));
    EXPECT_THAT(writer_->failure(), IsEmpty());
    EXPECT_EQ(ErrorOf([&] { SqliteDatabase(file_).CheckPages(); }), "");
  }
};

TEST_F(CheckpointTest, OneWithAlteredBytesIsRebuilt) {
  OpenForWriting(file_).Execute(
      "UPDATE checkpoints SET state = CAST(substr(state, 1, 200) || randomblob(64) || "
      "substr(state, 265) AS BLOB)");
  ExpectAnAlertOnTime();
}

TEST_F(CheckpointTest, ADamagedPageOfTheirTableIsReplaced) {
  const std::optional<std::int64_t> offset = OpenForWriting(file_).Integer(
      "SELECT (rootpage - 1) * page_size FROM sqlite_schema, pragma_page_size "
      "WHERE name = 'checkpoints'");
  std::fstream(file_, std::ios::in | std::ios::out | std::ios::binary).seekp(offset.value())
      << std::string(100, '\xff');
  ExpectAnAlertOnTime();
}

}  // namespace
}  // namespace benchwatch::daemon::checkpoint_test
