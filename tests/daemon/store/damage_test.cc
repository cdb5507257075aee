// What becomes of a database with a bad page.

#include <sstream>

#include "daemon/store/sqlite/backup.h"
#include "daemon/store/sqlite/damage_monitor.h"
#include "daemon/store/sqlite/schema.h"
#include "tests/daemon/rig.h"

namespace benchwatch::daemon::damage_test {
namespace {

class DamageTest : public SqliteRig {
 protected:
  DamageTest() {
    Import(Runs(500, 100));
    Restart();
  }

  // Overwrites the last page of `table`, while the database is closed.
  void Damage(const std::string& table) {
    queries_.reset();
    readers_.reset();
    const std::int64_t page =
        SqliteDatabase(file_)
            .Integer("SELECT max(pageno) FROM dbstat WHERE name = ? AND pagetype = 'leaf'", table)
            .value();
    writer_.reset();
    WriteFile(file_, ReadBytes(file_).replace((page - 1) * 4096, 4096, 4096, 'x'));
    Restart();
    readers_.emplace(Opener(), [this](const DamageError& error) { monitor_.Report(error); });
  }

  // Returns the path of the backup.
  std::string BackUp() {
    std::string bytes;
    ReadBackup(
        *readers_, folder_.File("spare"), [] { return true; },
        [&](std::string_view piece) { bytes += piece; });
    WriteFile(folder_.File("backup"), bytes);
    return folder_.File("backup");
  }

  std::ostringstream logged_;
  Log log_{logged_};
  DamageMonitor monitor_{file_, log_};
};

TEST_F(DamageTest, ABackupOfADamagedDatabaseFailsAndReportsTheDamage) {
  Damage("samples");
  EXPECT_THAT(ErrorOf([this] { BackUp(); }), HasSubstr("the database is damaged"));
  EXPECT_EQ(monitor_.damage(), "a backup has found a bad page");
  EXPECT_THAT(logged_.str(), HasSubstr("benchwatchd --restore FILE"));
}

TEST_F(DamageTest, DamageThatAReadFindsIsReportedAcrossRestartsUntilARestore) {
  const std::string backup = BackUp();
  Damage("samples");
  EXPECT_THAT(ErrorOf([this] { Exported(); }), HasSubstr("malformed"));
  Act({.kind = ActionKind::kRetire, .filter = {.host = "rig-07"}});
  EXPECT_FALSE(monitor_.Check({}));
  EXPECT_THAT(monitor_.damage(), HasSubstr("malformed"));
  EXPECT_NE(DamageMonitor(file_, log_).damage(), "");

  writer_.reset();
  Restore(backup, file_);
  EXPECT_EQ(DamageMonitor(file_, log_).damage(), "");
}

TEST_F(DamageTest, AWriteReportsDamageTooAndACheckOfASoundDatabaseEndsTheReport) {
  Writer writer(
      Opener(), [](RollbackCause /*cause*/) {},
      [this](const DamageError& error) { monitor_.Report(error); });
  ErrorOf([&] { writer.Commit([](Store& /*store*/) { throw DamageError({"a bad read"}); }); });
  EXPECT_EQ(monitor_.damage(), "a bad read");
  EXPECT_TRUE(monitor_.Check({}));
  EXPECT_EQ(monitor_.damage(), "");
  EXPECT_EQ(DamageMonitor(file_, log_).damage(), "");
}

TEST_F(DamageTest, PagesThatADroppedTableLeftBehindAreNoDamageAndHideNone) {
  {
    SqliteDatabase database(file_, StoreSchema());
    database.Execute("CREATE TABLE lost AS SELECT * FROM samples");
    database.Execute("PRAGMA writable_schema = ON");
    database.Execute("DELETE FROM sqlite_schema WHERE name = 'lost'");
  }
  Restart();
  const std::string restored = folder_.File("restored.db");
  Restore(BackUp(), restored);
  EXPECT_EQ(Store(OpenSqliteStore(restored, StoreAccess::kWrite)).runs().Count(), 500);

  Damage("samples");
  EXPECT_FALSE(monitor_.Check({}));
}

}  // namespace
}  // namespace benchwatch::daemon::damage_test
