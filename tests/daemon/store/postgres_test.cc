// What is particular to PostgreSQL. The other tests of the daemon run on it too.

#include <cmath>
#include <limits>
#include <sstream>

#include "daemon/ingest/retention.h"
#include "tests/daemon/rig.h"

namespace benchwatch::daemon::postgres_test {
namespace {

using std::chrono::days;

class PostgresTest : public SqliteRig {
 protected:
  void SetUp() override {
    RequirePostgres();
    if (IsSkipped() || HasFailure()) return;
    server_.emplace();
    postgres_ = server_->OnSocket();
  }
  void TearDown() override { CloseStore(); }

  static const PostgresModule& Module() { return LoadPostgresModule(ModuleFolder()); }

  std::string ErrorOfOpening() {
    return ErrorOf([this] { Restart(); });
  }

  std::int64_t Partitions() {
    return std::stoll(
        server_->Sql("SELECT count(*) FROM pg_inherits WHERE inhparent = 'samples'::regclass"));
  }

  std::vector<std::size_t> SampleCounts() {
    std::vector<std::size_t> counts;
    for (const Measurement& run : Exported()) counts.push_back(run.samples.size());
    return counts;
  }

  std::optional<PostgresServer> server_;
  std::ostringstream logged_;
  Log log_{logged_};
};

TEST_F(PostgresTest, GivesBackEveryValueAsItWasBound) {
  const auto database = Module().Connect(*postgres_);
  const std::vector<std::string> texts{"",          "it's a ?1 \\", std::string("a\0b", 3),
                                       "\xFF\xC3(", "größe 温度",   "\U0010FF41\U0010FEFF"};
  for (const std::string& text : texts) {
    EXPECT_EQ(database->Text("SELECT ?", text), text);
    EXPECT_EQ(database->Text("SELECT ?", Blob{text}), text);
  }
  for (const std::int64_t number : {std::numeric_limits<std::int64_t>::min(), -1L, 0L, 1L << 40}) {
    EXPECT_EQ(database->Integer("SELECT ?", number), number);
  }
  EXPECT_EQ(database->Integer("SELECT CAST(-2 AS smallint) WHERE ?", true), -2);
  EXPECT_EQ(database->Text("SELECT '?' || ?2 || ?1 || ?", "a", "b", "c"), "?bac");
  Query row = database->Select("SELECT ? AS a, ? AS b, ? AS c", -0.1, std::nan(""),
                               std::optional<double>());
  ASSERT_TRUE(row.Next());
  EXPECT_EQ(row.Real("a"), -0.1);
  EXPECT_TRUE(row.IsNull("b") && row.IsNull("c"));
}

TEST_F(PostgresTest, AScanReadsEveryRowOrStopsEarlyAndAllowsOtherQueries) {
  const auto database = Module().Connect(*postgres_);
  const Transaction transaction(*database);
  constexpr std::string_view kSql = "SELECT generate_series(1, ?) AS n";
  EXPECT_TRUE(database->Scan(kSql, 1L << 50).Next());
  for (const std::int64_t rows : {0, 63, 64, 65, 320, 10'000}) {
    std::int64_t sum = 0;
    for (Query row = database->Scan(kSql, rows); row.Next();) {
      const std::int64_t n = row.Integer("n");
      sum += n % 50 == 0 ? database->Integer("SELECT ?", n).value() : n;
    }
    EXPECT_EQ(sum, rows * (rows + 1) / 2);
  }
}

TEST_F(PostgresTest, AnErrorThatNobodyWaitedForFailsTheWholeTransaction) {
  const auto database = Module().Connect(*postgres_);
  database->Execute("CREATE TABLE t (n bigint PRIMARY KEY)");
  const auto insert = [&](const std::vector<int>& numbers, bool swallows_errors) {
    Transaction transaction(*database);
    for (const int n : numbers) database->Execute("INSERT INTO t VALUES (?)", n);
    if (swallows_errors) ErrorOf([&] { std::ignore = database->Integer("SELECT 1"); });
    transaction.Commit();
  };
  EXPECT_THAT(ErrorOf([&] { insert({1, 2, 1, 3}, false); }), HasSubstr("duplicate key"));
  EXPECT_THAT(ErrorOf([&] { insert({1, 2, 1, 3}, true); }), HasSubstr("rolled back"));
  insert({4}, false);
  EXPECT_THAT(database->Integers("SELECT n FROM t"), ElementsAre(4));
}

TEST_F(PostgresTest, AStoreHasOneWriterWhichCommitsNothingOnceItHasLostTheLock) {
  Restart();
  Take(Runs(2, 100));
  EXPECT_THROW(std::ignore = Opener()(StoreAccess::kWrite), StoreInUse);
  EXPECT_NO_THROW(std::ignore = Module().Open(server_->NewSchema(), StoreAccess::kWrite));

  const auto lose_lock_in_the_middle = [this](Store& store, Effects& effects) {
    processor_->Ingest(store, {Runs(1, 100)}, effects);
    server_->Sql(
        "SELECT pg_terminate_backend(pid, 60000) FROM pg_locks WHERE locktype = 'advisory'");
  };
  EXPECT_THROW(Write(lose_lock_in_the_middle), ConnectionError);
  EXPECT_THROW(Take(Runs(1, 100)), ConnectionError);
  Restart();
  EXPECT_THAT(Exported(), SizeIs(2));
}

TEST_F(PostgresTest, TablesOfAnotherProgramOrANewerReleaseAreLeftAlone) {
  const std::string count_tables = "SELECT count(*) FROM pg_tables WHERE schemaname = 'public'";
  server_->Sql("CREATE TABLE hosts (name text)");
  EXPECT_THAT(ErrorOfOpening(), AllOf(HasSubstr("\"hosts\" already exists"), HasSubstr("empty")));
  EXPECT_EQ(server_->Sql(count_tables), "1");

  server_->Sql("DROP TABLE hosts");
  Restart();
  server_->Sql("UPDATE benchwatch_version SET version = 99");
  EXPECT_THAT(ErrorOfOpening(), HasSubstr("has schema version 99"));
  EXPECT_EQ(server_->Sql("SELECT version FROM benchwatch_version"), "99");
}

TEST_F(PostgresTest, NoMistakeInTheConnectionStringShowsThePassword) {
  const std::string start = server_->OnSocket();
  for (const std::string& mistaken : std::vector<std::string>{
           start + " password=open sesame", start + " pasword=sesame", start + " password='sesame",
           start + " dbname= password=sesame", start + ";Password=sesame",
           start + " dbname=postgresql://me:sesame@db/b", "postgresql://me:se@sesame@127.0.0.1:1/b",
           "postgresql://me:sesame/x@127.0.0.1:1/b", "postgresql://me:sesame%zz@127.0.0.1:1/b",
           "mysql://me:sesame@127.0.0.1:1/b", server_->OnTcp() + "x"}) {
    postgres_ = mistaken;
    EXPECT_THAT(ErrorOfOpening(), AllOf(HasSubstr("fix: "), Not(HasSubstr("sesame")))) << mistaken;
  }
}

TEST_F(PostgresTest, ACommitIsSyncedEvenIfTheServersDefaultIsNot) {
  server_->Sql("ALTER DATABASE benchwatch SET synchronous_commit = off");
  EXPECT_EQ(Module().Connect(*postgres_)->Text("SHOW synchronous_commit"), "on");
  server_->Sql("ALTER DATABASE benchwatch SET synchronous_commit = remote_apply");
  EXPECT_EQ(Module().Connect(*postgres_)->Text("SHOW synchronous_commit"), "remote_apply");
}

TEST_F(PostgresTest, RetentionDropsWholePartitionsAndNoSampleEarly) {
  Restart();
  Trimmer trimmer(*writer_, {.keep_samples = days(24)}, log_);
  for (int day = 0; day < 40; ++day) {
    Take(Runs(1, 100));
    for (auto passed = 24h; trimmer.Step(passed);) passed = 0h;
  }
  const std::vector<std::size_t> counts = SampleCounts();
  EXPECT_TRUE(std::ranges::is_sorted(counts));
  EXPECT_THAT(std::ranges::count(counts, 5), AllOf(testing::Ge(23), testing::Le(26)));
  EXPECT_EQ(Partitions(), 13);
}

TEST_F(PostgresTest, ALongReaderPostponesTrimmingButHoldsUpNoResult) {
  Restart();
  Take(Runs(1, 100));
  Trimmer trimmer(*writer_, {}, log_);
  {
    const auto backup = Module().Connect(*postgres_);
    const Transaction snapshot(*backup);
    EXPECT_EQ(backup->Integer("SELECT count(*) FROM samples"), 1);
    EXPECT_FALSE(trimmer.Step(days(100)));
    EXPECT_EQ(Take(Runs(1, 100)).stored, 1);
  }
  EXPECT_TRUE(trimmer.Step(0s));
  EXPECT_THAT(SampleCounts(), ElementsAre(1, 5));
}

TEST_F(PostgresTest, APartitionIsDroppedInATransactionThatHasScannedItsSamples) {
  Restart();
  Take(Runs(1, 100));
  writer_->Commit([](Store& store) {
    const auto scan = [&store] {
      store.runs().ForEachMeasurement(store.series().Get(1), {}, {},
                                      [](const PlacedRun& /*run*/) { return true; });
    };
    scan();
    store.connection().PrepareForSamples(store.samples().AddUptime(1h), {});
    EXPECT_EQ(store.connection().TrimSamples(1, 1min), SampleTrimming::kRemovedSome);
    scan();
  });
  EXPECT_THAT(SampleCounts(), ElementsAre(1));
}

TEST_F(PostgresTest, TheLatestRunsOfALongSeriesAreFoundWithoutReadingTheOthers) {
  Restart();
  Import(Runs(1000, 100));
  writer_->Commit([](Store& store) {
    const auto rows_read = [&store] {
      return store.connection()
          .sql()
          .Integer(
              "SELECT idx_tup_fetch + seq_tup_read FROM pg_stat_xact_user_tables "
              "WHERE relname = 'packed_runs'")
          .value();
    };
    const std::int64_t before = rows_read();
    EXPECT_THAT(store.runs().UpTo(store.series().Get(1), kLatestPlace, 2), SizeIs(2));
    EXPECT_THAT(store.runs().From(store.series().Get(1), kEarliestPlace, 2), SizeIs(2));
    EXPECT_LT(rows_read() - before, 10);
  });
}

TEST_F(PostgresTest, AShorterRetentionAppliesToThePartitionInUse) {
  Restart();
  Trimmer(*writer_, {}, log_).Step(1s);
  Take(Runs(1, 100));
  Trimmer shorter(*writer_, {.keep_samples = 1h}, log_);
  while (shorter.Step(0s)) {
  }
  EXPECT_FALSE(shorter.Step(30min));
  Take(Runs(1, 100));
  for (auto passed = 31min; shorter.Step(passed);) passed = 0min;
  EXPECT_THAT(SampleCounts(), ElementsAre(1, 5));
}

}  // namespace
}  // namespace benchwatch::daemon::postgres_test
