// What is left after a power cut, a failing disk, trimming and a restore.

#include <set>
#include <sstream>

#include "agent/delivery/outbox.h"
#include "core/os/temporary_folder.h"
#include "daemon/store/sqlite/backup.h"
#include "daemon/store/sqlite/schema.h"
#include "tests/daemon/rig.h"
#include "tests/support/fragile_disk.h"

namespace benchwatch::daemon::durability_test {
namespace {

using agent::Outbox;

// Before the rig, so that it outlives the rig's connections.
struct OnFragileDisk {
  FragileDisk disk_;
};

class DurabilityTest : protected OnFragileDisk, public SqliteRig {
 protected:
  // The measurements and waiting notices that a daemon would find after a power cut now.
  std::pair<std::int64_t, std::int64_t> AfterPowerCut(double share_kept, unsigned seed) {
    const TemporaryFolder remains;
    disk_.CopyRemains(remains.path(), share_kept, seed);
    Store store(OpenSqliteStore(remains.File("benchwatch.db"), StoreAccess::kWrite));
    return {store.runs().Count(), store.notices().StateOf("hook").waiting};
  }

  std::ostringstream logged_;
  Log log_{logged_};
};

TEST_F(DurabilityTest, WhatIsAcknowledgedOutlastsAPowerCutWithItsNotice) {
  for (int run = 1; run <= 30; ++run) {
    Take(Runs(1, run <= 20 ? 100 : 110));
    const std::pair<std::int64_t, std::int64_t> expected(run, std::ssize(Incidents()));
    for (const double share_kept : {0.0, 0.5}) EXPECT_EQ(AfterPowerCut(share_kept, run), expected);
  }
  EXPECT_THAT(Incidents(), SizeIs(1));
}

TEST_F(DurabilityTest, TheFragileDiskDoesLoseWhatIsNotSynced) {
  SqliteDatabase careless(folder_.File("careless.db"),
                          {1, std::array<std::string_view, 1>{"CREATE TABLE t (x)"}});
  careless.Execute("PRAGMA synchronous = NORMAL");
  careless.Execute("INSERT INTO t VALUES (1)");
  const TemporaryFolder remains;
  disk_.CopyRemains(remains.path());
  EXPECT_EQ(SqliteDatabase(remains.File("careless.db")).Integer("SELECT count(*) FROM t"), 0);
}

TEST_F(DurabilityTest, WhicheverOperationFailsEachResultIsStoredOnceAndTheIncidentAnnounced) {
  const std::vector<Measurement> before = Runs(20, 100);
  const std::vector<Measurement> after = Runs(5, 110);
  int failures = 0;
  for (bool failed = true; failed; failures += failed ? 1 : 0) {
    file_ = folder_.File("store-" + std::to_string(failures));
    Restart();
    Take(before);
    Restart();  // So that there are reads to fail too.
    disk_.FailOperation(failures + 1);
    const std::string error = ErrorOf([&] { Take(after); });
    failed = disk_.has_failed();
    disk_.FailOperation(0);
    if (!error.empty()) {
      EXPECT_THAT(writer_->failure(), HasSubstr("check that the disk"));
      Take(after);  // As an agent does with what is not acknowledged.
      EXPECT_EQ(writer_->failure(), "");
    }
    EXPECT_THAT(Exported(), SizeIs(25)) << failures;
    EXPECT_THAT(Messages(), ElementsAre(HasSubstr("10% slower"))) << failures;
  }
  EXPECT_GT(failures, 30);
}

TEST_F(DurabilityTest, TheOutboxKeepsWhatItTookThroughFailuresAndPowerCuts) {
  const TemporaryFolder home;
  Outbox outbox(home.File("outbox.db"), log_);
  std::vector<Measurement> taken;
  for (int operation = 1; operation <= 20; ++operation) {
    const Measurement run = RunAt(operation, 100);
    disk_.FailOperation(operation);
    const bool failed = !outbox.Append(run);
    disk_.FailOperation(0);
    EXPECT_EQ(outbox.State().problem.empty(), !failed);
    EXPECT_TRUE(outbox.Flush());
    taken.push_back(run);

    const TemporaryFolder remains;
    disk_.CopyRemains(remains.path(), 0.5, operation);
    EXPECT_EQ(Outbox(remains.File("outbox.db"), log_).Peek(100, 1U << 20U).measurements, taken);
  }
}

TEST_F(DurabilityTest, AnOutboxThatCannotBeWrittenIsStillEmptied) {
  Outbox outbox(folder_.File("outbox.db"), log_);
  for (const Measurement& run : Runs(2, 100)) outbox.Append(run);
  const std::int64_t last = outbox.Peek(1, 1).last;
  disk_.FailOperation(1);
  outbox.Confirm(last, /*dropped=*/1);
  ASSERT_TRUE(disk_.has_failed());
  EXPECT_EQ(outbox.Peek(1, 1).measurements.at(0).id, "run-1");
  EXPECT_EQ(outbox.State().waiting, 1);
  EXPECT_TRUE(outbox.Flush());
  EXPECT_EQ(Outbox(folder_.File("outbox.db"), log_).State().dropped, 1);
}

TEST_F(DurabilityTest, ASalvageThatFailsIsTriedAgain) {
  const std::string file = folder_.File("outbox.db");
  std::optional<Outbox> outbox(std::in_place, file, log_);
  for (const Measurement& run : Runs(50, 100)) outbox->Append(run);
  outbox.reset();
  MoveDatabase(file, file + ".unsalvaged");
  disk_.FailOperation(2);
  EXPECT_THAT(ErrorOf([&] { outbox.emplace(file, log_); }), HasSubstr("check that the disk"));
  EXPECT_EQ(outbox.emplace(file, log_).State().waiting, 50);
}

using BackupTest = SqliteRig;

TEST_F(BackupTest, ARestoreKeepsRevocationsAndCanBeUndone) {
  writer_->Commit([](Store& store) { store.tokens().Add("hash", {.name = "ci"}); });
  const TemporaryFolder home;
  readers_->Read(
      [&](Store& store) { store.connection().CopyTo(home.File("backup"), [] { return true; }); });
  Take(Runs(3, 100));
  writer_->Commit([](Store& store) { store.tokens().Revoke(1, kStart); });
  const std::string file = home.File("store");
  for (const char* suffix : {"", "-wal"}) WriteFile(file + suffix, ReadBytes(file_ + suffix));

  const std::string old = Restore(home.File("backup"), file);
  EXPECT_EQ(Store(OpenSqliteStore(file, StoreAccess::kWrite)).runs().Count(), 0);
  EXPECT_EQ(Store(OpenSqliteStore(file, StoreAccess::kWrite)).tokens().All().at("hash").revoked,
            kStart);
  Restore(old, file);
  EXPECT_EQ(Store(OpenSqliteStore(file, StoreAccess::kWrite)).runs().Count(), 3);
}

TEST_F(BackupTest, ABackupThatIsCutShortOrDamagedIsNeverRestored) {
  Import(Runs(500, 100));
  std::string whole;
  ReadBackup(
      *readers_, folder_.File("spare"), [] { return true; },
      [&](std::string_view piece) { whole += piece; });
  const TemporaryFolder other;
  WriteFile(other.File("store"), "as it was");
  for (const std::string& bytes :
       {std::string(), std::string("\n"), std::string("text"), whole.substr(0, whole.size() - 3000),
        whole.substr(0, whole.size() / 2),
        std::string(whole).replace(whole.size() - 8192, 8192, 8192, 'x')}) {
    WriteFile(other.File("backup"), bytes);
    EXPECT_THAT(ErrorOf([&] { Restore(other.File("backup"), other.File("store")); }),
                HasSubstr("nothing was changed"));
    EXPECT_THAT(ListFolder(other.path()), ElementsAre("backup", "store"));
    EXPECT_EQ(ReadBytes(other.File("store")), "as it was");
  }
}

}  // namespace
}  // namespace benchwatch::daemon::durability_test
