#include "core/sql/sqlite.h"

#include <array>
#include <stdexcept>
#include <tuple>

#include "tests/support/helpers.h"

namespace benchwatch::sqlite_test {
namespace {

constexpr std::array<std::string_view, 3> kSteps{
    "CREATE TABLE notes (text TEXT)", "ALTER TABLE notes ADD COLUMN stars INTEGER DEFAULT 5",
    "DROP TABLE notes; not SQL"};

Schema UpTo(std::size_t version) { return {7, std::span(kSteps).first(version)}; }

class DatabaseTest : public testing::Test {
 protected:
  TemporaryFolder folder_;
  std::string file_ = folder_.File("test.db");
};

TEST_F(DatabaseTest, MigratesAnOlderFileAndKeepsItsRows) {
  SqliteDatabase(file_, UpTo(1))
      .Execute("INSERT INTO notes VALUES (?)", "'); DROP TABLE notes; --");
  const SqliteDatabase database(file_, UpTo(2));
  Query row = database.Select("SELECT text, stars FROM notes");
  ASSERT_TRUE(row.Next());
  EXPECT_EQ(row.Text("text"), "'); DROP TABLE notes; --");
  EXPECT_EQ(row.Integer("stars"), 5);
}

TEST_F(DatabaseTest, AColumnIsFoundByItsNameWhereverItStands) {
  const SqliteDatabase database(file_, UpTo(1));
  Query row = database.Select("SELECT ? AS second, NULL AS absent, ? AS first", 2.5, "one");
  ASSERT_TRUE(row.Next());
  EXPECT_EQ(row.Text("first"), "one");
  EXPECT_EQ(row.OptionalReal("second"), 2.5);
  EXPECT_EQ(row.OptionalReal("absent"), std::nullopt);
  EXPECT_THROW(std::ignore = row.Text("third"), std::logic_error);
}

TEST_F(DatabaseTest, AnUpsertInsertsOrUpdatesByKey) {
  SqliteDatabase database =
      SqliteDatabase::Temporary("CREATE TABLE t (a, b, c, d, PRIMARY KEY (a, b))");
  for (const int b : {1, 2, 1}) database.Execute(UpsertSql("t", "a, b", "c, d"), 0, b, b, 5);
  database.Execute(UpsertSql("t", "a, b", "c, d"), 0, 2, 7, 8);
  EXPECT_THAT(database.Integers("SELECT c * d FROM t ORDER BY b"), ElementsAre(5, 56));
}

TEST_F(DatabaseTest, AHintForSqliteBecomesPartOfTheStatement) {
  const SqliteDatabase database(file_, UpTo(1));
  EXPECT_THAT(ErrorOf([&] {
                std::ignore = database.Text("SELECT text FROM notes /*sqlite INDEXED BY x*/");
              }),
              HasSubstr("no such index: x"));
}

TEST_F(DatabaseTest, AFailedConversionOfRowsUndoesItsMigration) {
  SqliteDatabase(file_, UpTo(1)).Execute("INSERT INTO notes VALUES ('kept')");
  Schema schema = UpTo(2);
  schema.convert_rows = [](SqlDatabase& database, std::int64_t /*version*/) {
    database.Execute("DELETE FROM notes WHERE stars = 5");
    throw StoreError({"a bad row"});
  };
  EXPECT_THROW(SqliteDatabase(file_, schema), StoreError);
  EXPECT_EQ(SqliteDatabase(file_, UpTo(1)).Text("SELECT text FROM notes"), "kept");
}

TEST_F(DatabaseTest, AFailedMigrationChangesNothing) {
  SqliteDatabase(file_, UpTo(1)).Execute("INSERT INTO notes VALUES ('kept')");
  EXPECT_THROW(SqliteDatabase(file_, UpTo(3)), StoreError);
  EXPECT_EQ(SqliteDatabase(file_, UpTo(1)).Integer("SELECT count(*) FROM notes"), 1);
}

TEST_F(DatabaseTest, RefusesANewerOrForeignFileUntouched) {
  SqliteDatabase(file_, UpTo(2)).Execute("INSERT INTO notes (text) VALUES ('kept')");
  const std::string before = ReadTextFile(file_);
  EXPECT_THAT(ErrorOf([&] { const SqliteDatabase older(file_, UpTo(1)); }),
              HasSubstr("has schema version 2, but this release knows only up to 1"));
  EXPECT_THAT(ErrorOf([&] {
                const SqliteDatabase other(file_, {8, kSteps});
              }),
              HasSubstr("is some other program's database"));
  EXPECT_EQ(ReadTextFile(file_), before);
}

TEST_F(DatabaseTest, SyncsEachCommitAndRollsBackOtherwise) {
  SqliteDatabase database(file_, UpTo(1));
  {
    const Transaction abandoned(database);
    database.Execute("INSERT INTO notes VALUES ('lost')");
  }
  EXPECT_EQ(database.Integer("SELECT count(*) FROM notes"), 0);
  constexpr int kFull = 2;
  EXPECT_EQ(database.Integer("PRAGMA synchronous"), kFull);
}

}  // namespace
}  // namespace benchwatch::sqlite_test
