// Moves stores between SQLite and a real PostgreSQL.

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <limits>
#include <map>

#include "core/base/digest.h"
#include "core/base/text.h"
#include "daemon/store/move_request.h"
#include "daemon/store/postgres_module.h"
#include "daemon/store/sqlite/schema.h"
#include "tests/support/helpers.h"
#include "tests/support/postgres_server.h"
#include "tests/support/programs.h"

namespace benchwatch::daemon::move_test {
namespace {

using testing::EndsWith;

using Names = std::vector<std::string>;

Names NamesFrom(Query rows) {
  return rows.All([](const Query& row) { return row.Text("name"); });
}

Names TablesOf(const SqlDatabase& sqlite) {
  return NamesFrom(sqlite.Select(
      "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT GLOB 'sqlite_*' AND "
      "name NOT GLOB 'benchwatch_*' ORDER BY name"));
}

Names ColumnsOf(const SqlDatabase& sqlite, const std::string& table) {
  return NamesFrom(sqlite.Select("SELECT name FROM pragma_table_info(?) ORDER BY name", table));
}

// A digest of each table, with the storage class of every value.
std::map<std::string, std::string> ContentOf(const std::string& file) {
  const SqliteDatabase database(file);
  std::map<std::string, std::string> content;
  Names tables = TablesOf(database);
  tables.emplace_back("sqlite_sequence");
  for (const std::string& table : tables) {
    Names values;
    for (const std::string& column : ColumnsOf(database, table)) {
      values.push_back(
          fmt::format("typeof({0}) || iif(typeof({0}) = 'text', hex({0}), quote({0}))", column));
    }
    const std::string select =
        fmt::format("SELECT {} AS name FROM {} ORDER BY 1", Join(values, " || ',' || "), table);
    content[table] = Sha256(Join(NamesFrom(database.Select(select)), "\n"));
  }
  return content;
}

auto Ends(int status, const testing::Matcher<std::string>& output) {
  return AllOf(testing::Field("output", &Finished::output, output),
               testing::Field("status", &Finished::status, status));
}

class MoveTest : public testing::Test {
 protected:
  void SetUp() override {
    RequirePostgres();
    if (IsSkipped() || HasFatalFailure()) return;
    postgres_.emplace();
    daemon_.emplace();
    daemon_->Kill();
    WriteFile(File("move.toml"), PostgresConfig());
  }

  [[nodiscard]] std::string PostgresConfig() const {
    return fmt::format("[storage]\npostgres = \"{}\"\n", postgres_->OnTcp());
  }
  [[nodiscard]] std::string File(const std::string& name) const {
    return daemon_->folder().File(name);
  }
  [[nodiscard]] std::string Database() const { return File("benchwatch.db"); }
  static const PostgresModule& Module() { return LoadPostgresModule(ModuleFolder()); }

  [[nodiscard]] Names MoveCommand(const std::string& target) const {
    return {Program("benchwatchd"),
            "--state-dir",
            daemon_->folder().path(),
            "--config",
            File("move.toml"),
            "--move-to",
            target};
  }
  [[nodiscard]] Finished Move(const std::string& target) const {
    Finished run = Execute(MoveCommand(target));
    EXPECT_THAT(run.output, Not(HasSubstr(PostgresServer::kPassword)));
    return run;
  }
  void MoveWell(const std::string& target) const {
    const Finished run = Move(target);
    ASSERT_EQ(run.status, 0) << run.output;
  }

  void StartOn(StoreKind kind) {
    WriteFile(File("daemon.toml"), kind == StoreKind::kSqlite ? "" : PostgresConfig());
    daemon_->Start();
  }
  std::string RefusalOn(StoreKind kind) {
    std::filesystem::remove(File("daemon.log"));
    std::string refusal = ErrorOf([&] { StartOn(kind); });
    daemon_->Kill();
    return refusal;
  }

  void RemoveDatabase() const {
    for (const char* suffix : {"", "-wal", "-shm"}) std::filesystem::remove(Database() + suffix);
  }

  void UseFixture(std::size_t version) const {
    RemoveDatabase();
    const std::string dump = ReadTextFile(TestFile(fmt::format("fixtures/store_v{}.sql", version)));
    std::vector<std::string_view> steps(version, "");
    steps.back() = dump;
    SqliteDatabase(Database(), {StoreSchema().application_id, steps})
        .Execute("PRAGMA user_version");
  }

  [[nodiscard]] Finished SubmitNewResult() const {
    WriteFile(File("new.jsonl"), R"({"benchmark": "b", "host": "h", "unit": "s", "samples": [1]})");
    return daemon_->Client({"submit", File("new.jsonl")});
  }

  // What a user can see of the store.
  [[nodiscard]] Names Answers() const {
    Names answers;
    for (const Names& command : std::vector<Names>{{"export"},
                                                   {"incidents", "--json"},
                                                   {"history", "--json", "--limit", "100"},
                                                   {"actions", "--json"},
                                                   {"token", "list", "--json"}}) {
      const Finished run = daemon_->Client(command);
      EXPECT_EQ(run.status, 0) << run.output;
      answers.push_back(run.output);
    }
    answers.push_back(daemon_->Client({"status", "--json"}).json()["series"].Dump());
    return answers;
  }

  // Gives every table rows whose values are hard to carry. No daemon could run on them.
  void FillEveryTable() {
    const auto model = Module().Open(postgres_->NewSchema(), StoreAccess::kWrite);
    SqliteDatabase sqlite = OpenForWriting(Database());
    Transaction transaction(sqlite);
    for (const std::string& table : TablesOf(sqlite)) {
      sqlite.Execute("DELETE FROM " + table);
      for (int row = 0; row < kRowsInTable; ++row) AddHardRow(sqlite, model->sql(), table, row);
    }
    sqlite.Execute("UPDATE samples SET data = randomblob(9000000) WHERE sequence = 2");
    sqlite.Execute("UPDATE samples SET received = sequence * 1000000");
    transaction.Commit();
  }

  static void AddHardRow(SqlDatabase& sqlite, const SqlDatabase& model, const std::string& table,
                         int row) {
    using namespace std::string_literals;
    constexpr double kInfinity = std::numeric_limits<double>::infinity();
    static const std::array<std::string, kRowsInTable> texts{
        "",     "zero\0byte"s,        "bad \xFF\xC3",
        "abcd", std::string(32, 'a'), "\xF4\x8F\xBC\x80 \\ ' \" \t\n é"};
    constexpr std::array<double, kRowsInTable> kReals{0.1, -0.0, kInfinity, -kInfinity, 5e-324, 3};
    const Names columns = ColumnsOf(sqlite, table);
    std::vector<SqlValue> values;
    for (const std::string& column : columns) {
      Query about = model.Select(
          "SELECT format_type(atttypid, NULL) AS type, attnotnull FROM pg_attribute "
          "WHERE attrelid = to_regclass(?) AND CAST(attname AS text) = ?",
          table == "runs" ? "packed_runs" : table, column);
      ASSERT_TRUE(about.Next());
      const std::string type = about.Text("type");
      const std::string& text = texts.at(row);
      const bool is_id = column == "id" && (table == "runs" || table == "assigned_times");
      SqlValue value = std::int64_t{row};
      if (type == "bigint" && row == 5 && table != "samples") value = -(std::int64_t{1} << 62);
      if (type == "boolean") value = std::int64_t{row % 2};
      if (type == "double precision") value = kReals.at(row);
      if (type == "text") value = text;
      if (type == "bytea") value = Blob{text};
      if (column == "packed_run" || (is_id && text.size() == 32)) value = CompactText{text};
      if (row == 0 && !about.Bool("attnotnull")) value = Null();
      values.push_back(value);
    }
    sqlite
        .Run(fmt::format("INSERT INTO {} ({}) VALUES ({})", table, Join(columns, ", "),
                         Join(Names(columns.size(), "?"), ", ")),
             values)
        .Next();
  }

  // Makes the tables in PostgreSQL, and runs `statement` there before each row goes into `table`.
  void BeforeEachInsert(const std::string& table, const std::string& statement) const {
    Module().Open(postgres_->OnTcp(), StoreAccess::kWrite).reset();
    postgres_->Sql(fmt::format(
        "CREATE FUNCTION meddle() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN {}; RETURN NEW; END "
        "$$; CREATE TRIGGER meddling BEFORE INSERT ON {} FOR EACH ROW EXECUTE FUNCTION meddle()",
        statement, table));
  }
  void StopMeddling() const { postgres_->Sql("DROP FUNCTION meddle CASCADE"); }

  // Calls `interrupt` while a move to PostgreSQL is stuck in the table of samples.
  void InterruptMove(const std::function<void(ChildProcess&)>& interrupt) {
    BeforeEachInsert("samples", "PERFORM pg_sleep(600)");
    ChildProcess move(MoveCommand("postgres"), {ChildProcess::Output::kToFile, File("move.log")});
    ASSERT_TRUE(Eventually([this] {
      return postgres_->Sql("SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'") == "1";
    })) << ReadTextFile(File("move.log"));
    interrupt(move);
    ASSERT_TRUE(move.Wait(1min));
    StopMeddling();
  }

  // Moves in this process, in steps of a few rows, and stops at the first report of progress.
  void MovePartOfTheRows(StoreKind target) const {
    MoveRequest request{.target = target, .server = postgres_->OnTcp(), .file = Database()};
    request.bytes_in_step = 2000;
    request.open_file = [this] {
      return std::make_unique<SqliteDatabase>(OpenForWriting(Database()));
    };
    request.say = [](const std::string& /*sentence*/) {};
    request.progress = [](auto&&... /*figures*/) { throw Error({"interrupted"}); };
    EXPECT_EQ(ErrorOf([&] { Module().Move(request); }), "interrupted");
  }

  static constexpr int kRowsInTable = 6;

  std::optional<PostgresServer> postgres_;
  std::optional<TestDaemon> daemon_;
};

TEST_F(MoveTest, BothSchemasHaveTheSameTablesAndColumns) {
  const auto store = Module().Open(postgres_->OnTcp(), StoreAccess::kWrite);
  std::map<std::string, Names> in_postgres;
  for (Query row = store->sql().Select(
           "SELECT CAST(relname AS text) AS name, CAST(attname AS text) AS field FROM pg_class "
           "JOIN pg_attribute ON attrelid = oid WHERE relnamespace = to_regnamespace('public') AND "
           "relkind IN ('r', 'p') AND NOT relispartition AND relname NOT LIKE 'benchwatch\\_%' AND "
           "attnum > 0 AND NOT attisdropped ORDER BY attname");
       row.Next();) {
    const std::string table = row.Text("name");
    in_postgres[table == "packed_runs" ? "runs" : table].push_back(row.Text("field"));
  }
  const SqliteDatabase sqlite = OpenForWriting(Database());
  std::map<std::string, Names> in_sqlite;
  for (const std::string& table : TablesOf(sqlite)) in_sqlite[table] = ColumnsOf(sqlite, table);
  EXPECT_EQ(in_postgres, in_sqlite);
}

TEST_F(MoveTest, EveryValueOfEveryTableComesBackAsItWas) {
  FillEveryTable();
  const auto original = ContentOf(Database());
  MoveWell("postgres");
  EXPECT_EQ(ContentOf(Database()), original);
  {
    const auto copy = Module().Open(postgres_->OnTcp(), StoreAccess::kRead);
    EXPECT_EQ(copy->sql().Integer("SELECT sequence FROM runs WHERE id = ?", std::string(32, 'a')),
              4);
    EXPECT_EQ(copy->sql().Text("SELECT text FROM texts WHERE id = 2"), "bad \xFF\xC3");
  }
  EXPECT_EQ(postgres_->Sql("SELECT count(DISTINCT tableoid) FROM samples"), "6");
  EXPECT_EQ(postgres_->Sql("SELECT reltuples FROM pg_class WHERE oid = to_regclass('packed_runs')"),
            "6");

  MoveWell("sqlite");
  EXPECT_EQ(ContentOf(Database()), original);
  EXPECT_EQ(ContentOf(Database() + ".replaced-1"), original);
}

TEST_F(MoveTest, AStoreOfTheFirstReleaseGivesTheSameAnswersThereAndBackAndKnowsRepeats) {
  RemoveDatabase();
  WriteFile(Database(), ReadBytes(TestFile("release/9ecf97b/benchwatch.db")));
  StartOn(StoreKind::kSqlite);
  WriteFile(File("ids.jsonl"),
            R"({"id": "abcd", "run": "00ff", "benchmark": "b", "host": "h", "unit": "s", )"
            R"("time": "2026-03-01T00:00:00Z", "samples": [1]})");
  ASSERT_EQ(daemon_->Client({"submit", File("ids.jsonl")}).status, 0);
  const Names answers = Answers();
  ASSERT_THAT(answers.at(1), HasSubstr("regression"));
  WriteFile(File("all.jsonl"), answers.front());
  daemon_->Kill();

  for (const StoreKind kind : {StoreKind::kPostgres, StoreKind::kSqlite, StoreKind::kPostgres}) {
    MoveWell(kind == StoreKind::kSqlite ? "sqlite" : "postgres");
    StartOn(kind);
    EXPECT_EQ(Answers(), answers);
    EXPECT_THAT(daemon_->Client({"submit", File("all.jsonl")}), Ends(0, HasSubstr("Stored 0")));
    daemon_->Kill();
  }
  StartOn(StoreKind::kPostgres);
  EXPECT_THAT(SubmitNewResult(), Ends(0, HasSubstr("Stored 1")));
}

TEST_F(MoveTest, EveryOlderVersionMovesWithoutADaemonOpeningItFirst) {
  for (std::size_t version = 1; version <= StoreSchema().migrations.size(); ++version) {
    UseFixture(version);
    const std::string server = postgres_->NewSchema();
    WriteFile(File("move.toml"), fmt::format("storage.postgres = \"{}\"", server));
    MoveWell("postgres");
    const auto migrated = ContentOf(Database());
    EXPECT_EQ(Module().Connect(server)->Integer("SELECT count(*) FROM runs"), 18);
    MoveWell("sqlite");
    EXPECT_EQ(ContentOf(Database()), migrated) << "version " << version;
  }
}

TEST_F(MoveTest, TheAuthorityGoesAlongAndFilesKeepTheFoldersOwner) {
  UseFixture(4);
  const std::string authority = "a key\nand its certificate\n";
  WriteFile(File("authority.key"), authority);
  MoveWell("postgres");
  EXPECT_EQ(postgres_->Sql("SELECT pem FROM benchwatch_authority"), Trim(authority));

  const uid_t owner = geteuid() == 0 ? 4711 : geteuid();
  ASSERT_EQ(chown(daemon_->folder().path().c_str(), owner, -1), 0);
  WriteFile(File("authority.key"), "another");
  MoveWell("sqlite");
  EXPECT_EQ(ReadBytes(File("authority.key")), authority);
  EXPECT_EQ(ReadBytes(File("authority.key.replaced-1")), "another");
  for (const char* name : {"benchwatch.db", "authority.key", "daemon.lock"}) {
    struct stat file {};
    ASSERT_EQ(stat(File(name).c_str(), &file), 0);
    EXPECT_EQ(file.st_uid, owner) << name;
  }
}

TEST_F(MoveTest, NoDaemonRunsOnTheSideThatWasLeft) {
  UseFixture(4);
  EXPECT_THAT(Move("postgres"), Ends(0, AllOf(HasSubstr("Checking the copy: 100%"),
                                              EndsWith("Start the daemon with this config.\n"))));
  EXPECT_THAT(RefusalOn(StoreKind::kSqlite), HasSubstr("the store has moved to PostgreSQL (host="));
  EXPECT_THAT(Move("postgres"), Ends(0, HasSubstr("copied and checked already")));

  MoveWell("sqlite");
  EXPECT_THAT(RefusalOn(StoreKind::kPostgres), HasSubstr("the store has moved to " + Database()));
  EXPECT_EQ(RefusalOn(StoreKind::kSqlite), "");
}

TEST_F(MoveTest, TheFileThatWasLeftCanBeRestoredOnPurposeButNeverReplacesItsSuccessor) {
  UseFixture(4);
  MoveWell("postgres");
  ASSERT_EQ(Execute({Program("benchwatchd"), "--state-dir", daemon_->folder().path(), "--restore",
                     Database()})
                .status,
            0);
  EXPECT_EQ(RefusalOn(StoreKind::kSqlite), "");
  EXPECT_THAT(Move("postgres"), Ends(3, HasSubstr("already holds a store")));
  EXPECT_THAT(Move("sqlite"), Ends(3, HasSubstr("already holds a store")));
}

TEST_F(MoveTest, ItRefusesARunningDaemonAMissingStoreAndAnUnknownColumn) {
  EXPECT_THAT(Move("sqlite"), Ends(3, HasSubstr("there is no store here to move")));
  EXPECT_EQ(postgres_->Sql("SELECT count(*) FROM pg_tables WHERE schemaname = 'public'"), "0");
  EXPECT_THAT(Move("mysql"), Ends(2, HasSubstr("postgres")));

  StartOn(StoreKind::kSqlite);
  EXPECT_THAT(Move("postgres"), Ends(3, HasSubstr("another daemon is using this folder")));
  daemon_->Kill();
  UseFixture(4);
  {
    const TestDaemon elsewhere(PostgresConfig());
    ASSERT_EQ(elsewhere.Client({"actions"}).status, 0);
    EXPECT_THAT(Move("postgres"), Ends(3, HasSubstr("a daemon is writing to this store")));
  }
  postgres_->Sql("ALTER TABLE hosts ADD COLUMN rack text");
  EXPECT_THAT(Move("postgres"), Ends(3, HasSubstr(R"("hosts" has no column "rack" in SQLite)")));
  postgres_->Sql("ALTER TABLE hosts DROP COLUMN rack");
  MoveWell("postgres");  // That daemon has left a store that holds nothing.

  WriteFile(File("move.toml"), "");
  EXPECT_THAT(Move("sqlite"), Ends(2, HasSubstr("sets storage.postgres")));
}

TEST_F(MoveTest, AKilledMoveResumesAndNoDaemonStartsOnItsHalfCopy) {
  UseFixture(4);
  InterruptMove([](ChildProcess& move) { move.SendKill(); });
  EXPECT_THAT(RefusalOn(StoreKind::kPostgres), HasSubstr("holds an unfinished copy"));
  EXPECT_THAT(Move("sqlite"), Ends(3, HasSubstr("holds an unfinished copy")));
  EXPECT_THAT(Move("postgres"), Ends(0, HasSubstr("Resuming after")));
  EXPECT_EQ(RefusalOn(StoreKind::kPostgres), "");
}

TEST_F(MoveTest, AMoveResumesAfterTheServerHasCrashed) {
  UseFixture(4);
  InterruptMove([this](ChildProcess& /*move*/) {
    postgres_->Crash();
    postgres_->Start();
  });
  EXPECT_THAT(ReadTextFile(File("move.log")), HasSubstr("the connection is lost"));
  EXPECT_THAT(Move("postgres"), Ends(0, HasSubstr("Resuming after")));
}

TEST_F(MoveTest, AMoveResumesInTheMiddleOfATableInBothDirections) {
  UseFixture(4);
  OpenForWriting(Database())
      .Execute(
          "WITH RECURSIVE n(i) AS (SELECT 100 UNION ALL SELECT i + 1 FROM n WHERE i < 3000) "
          "INSERT INTO assigned_times SELECT 1, iif(i % 2, randomblob(16), 'id ' || i), i, i FROM "
          "n");
  const auto original = ContentOf(Database());
  const auto resumes = Ends(0, testing::ContainsRegex("Resuming after (9|10).. of"));
  MovePartOfTheRows(StoreKind::kPostgres);
  EXPECT_THAT(Move("postgres"), resumes);

  RemoveDatabase();
  MovePartOfTheRows(StoreKind::kSqlite);
  EXPECT_THAT(RefusalOn(StoreKind::kSqlite), HasSubstr("holds an unfinished copy"));
  EXPECT_THAT(Move("sqlite"), resumes);
  EXPECT_EQ(ContentOf(Database()), original);
}

TEST_F(MoveTest, AMoveThatEndedBetweenItsLastTwoCommitsIsFinished) {
  UseFixture(4);
  InterruptMove([](ChildProcess& move) { kill(move.id(), SIGINT); });
  postgres_->Sql("ALTER TABLE benchwatch_move ADD CONSTRAINT closed CHECK (state <> 0)");
  ASSERT_EQ(Move("postgres").status, 3);
  EXPECT_THAT(RefusalOn(StoreKind::kSqlite), HasSubstr("the store has moved"));
  EXPECT_THAT(RefusalOn(StoreKind::kPostgres), HasSubstr("holds an unfinished copy"));

  postgres_->Sql("ALTER TABLE benchwatch_move DROP CONSTRAINT closed");
  EXPECT_THAT(Move("postgres"), Ends(0, HasSubstr("copied and checked already")));
  EXPECT_EQ(RefusalOn(StoreKind::kPostgres), "");
}

TEST_F(MoveTest, TheCopyStartsAgainIfTheSourceWasUsedAndIsNotContinuedFromAnotherStore) {
  UseFixture(4);
  InterruptMove([](ChildProcess& move) { move.SendKill(); });
  MoveDatabase(Database(), File("first.db"));
  UseFixture(3);
  EXPECT_THAT(Move("postgres"), Ends(3, HasSubstr("an unfinished copy of another store")));

  RemoveDatabase();
  MoveDatabase(File("first.db"), Database());
  StartOn(StoreKind::kSqlite);
  ASSERT_THAT(SubmitNewResult(), Ends(0, HasSubstr("Stored 1")));
  const std::string exported = daemon_->Client({"export"}).output;
  daemon_->Kill();
  EXPECT_THAT(Move("postgres"), Ends(0, HasSubstr("the copy starts again")));
  StartOn(StoreKind::kPostgres);
  EXPECT_EQ(daemon_->Client({"export"}).output, exported);
}

TEST_F(MoveTest, TheCheckNamesASpoiledTableAndTheNextTryCopiesItAgain) {
  UseFixture(4);
  BeforeEachInsert("packed_runs",
                   "IF NEW.sequence = 7 THEN NEW.median = NEW.median + 1e-9; END IF");
  postgres_->Sql(
      "CREATE FUNCTION lose() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END'; CREATE "
      "TRIGGER losing BEFORE INSERT ON texts FOR EACH ROW WHEN (NEW.id = 1) EXECUTE FUNCTION "
      "lose()");
  EXPECT_THAT(Move("postgres"), Ends(3, HasSubstr(R"(the table "runs" has other values, and the )"
                                                  R"(table "texts" has 7 rows instead of 8)")));
  EXPECT_THAT(RefusalOn(StoreKind::kPostgres), HasSubstr("holds an unfinished copy"));

  postgres_->Sql("DROP FUNCTION meddle, lose CASCADE");
  EXPECT_THAT(Move("postgres"), Ends(0, HasSubstr("Resuming after")));
}

}  // namespace
}  // namespace benchwatch::daemon::move_test
