// What a daemon on PostgreSQL says when it cannot start, or is asked for what only SQLite does.

#include <csignal>
#include <filesystem>

#include "core/base/text.h"
#include "tests/failover/postgres_rig.h"

namespace benchwatch::starting_test {
namespace {

Finished RunDaemon(const TemporaryFolder& folder, const std::string& config,
                   const std::vector<std::string>& flags = {}) {
  WriteFile(folder.File("daemon.toml"), config);
  std::vector<std::string> command{Program("benchwatchd"), "--state-dir", folder.path(), "--config",
                                   folder.File("daemon.toml")};
  command.insert(command.end(), flags.begin(), flags.end());
  return Execute(command);
}

class StartingOnPostgres : public PostgresRig {
 protected:
  // The output of a daemon that must refuse to start.
  std::string Refusal(const std::string& server) {
    const Finished run = RunDaemon(folder_, StorageTable(server));
    EXPECT_EQ(run.status, 3) << run.output;
    EXPECT_THAT(run.output, Not(HasSubstr("sesame")));
    return run.output;
  }

  std::string CountTables() {
    return postgres_->Sql("SELECT count(*) FROM pg_tables WHERE schemaname = 'public'");
  }

  TemporaryFolder folder_;
};

TEST_F(StartingOnPostgres, EachMistakeGetsItsOwnErrorAndTouchesNothing) {
  const std::string right = postgres_->OnTcp();
  postgres_->Sql("CREATE USER guest");
  const std::string guest = postgres_->OnSocket() + " user=guest";
  EXPECT_THAT(Refusal(fmt::format("{} port={}", right, FindFreePort(0))),
              HasSubstr("Connection refused"));
  EXPECT_THAT(Refusal(right + " password=sesame-0"), HasSubstr("password authentication failed"));
  EXPECT_THAT(Refusal(right + " dbname=other"), HasSubstr("\"other\" does not exist"));
  EXPECT_THAT(Refusal(guest), HasSubstr("may not create tables in the schema \"public\""));
  EXPECT_EQ(CountTables(), "0");

  TestDaemon(StorageTable(right)).Kill();
  const std::string counters = postgres_->Sql("TABLE counters");
  postgres_->Sql("GRANT CREATE ON SCHEMA public TO guest");
  EXPECT_THAT(Refusal(guest), HasSubstr("permission denied for table"));
  postgres_->Sql("GRANT SELECT ON ALL TABLES IN SCHEMA public TO guest");
  EXPECT_THAT(Refusal(guest), HasSubstr("lacks an owner's rights on the table"));
  postgres_->Sql("UPDATE benchwatch_version SET version = 99");
  EXPECT_THAT(Refusal(right), HasSubstr("has schema version 99"));
  EXPECT_EQ(postgres_->Sql("TABLE counters"), counters);
}

TEST_F(StartingOnPostgres, TheConfigIsCheckedWithoutShowingThePassword) {
  const auto check = [this](const std::string& config) {
    const std::string output = RunDaemon(folder_, config, {"--check-config"}).output;
    EXPECT_THAT(output, Not(HasSubstr("sesame")));
    return output;
  };
  WriteFile(folder_.File("secret"), "postgresql://lab:sesame@db/gpus\n");
  const std::string from_file = "postgres_file = '" + folder_.File("secret") + "'\n";
  EXPECT_THAT(check("[storage]\n" + from_file),
              HasSubstr("store: PostgreSQL (host=db dbname=gpus)"));
  EXPECT_THAT(check(StorageTable("host=db") + from_file), HasSubstr("postgres is set too"));
  EXPECT_THAT(check(StorageTable("host=db pasword=sesame")),
              HasSubstr("daemon.toml:2: this is not a connection string"));
  EXPECT_THAT(check("[storage]\npostgres = ['password=sesame']"), HasSubstr("daemon.toml:2"));
  EXPECT_THAT(check("[storage]\npostgres = \"password=sesame"), HasSubstr("not valid TOML"));
  EXPECT_THAT(check("[storage]\npostgres_file = 'host=db password=sesame'"),
              HasSubstr("use the key postgres"));
}

TEST_F(StartingOnPostgres, BackupsAreLeftToPostgresAndAnotherServerTakesARestart) {
  TestDaemon daemon(StorageTable(postgres_->OnTcp()));
  const Finished backup = daemon.Client({"backup", folder_.File("backup.db")});
  EXPECT_EQ(backup.status, 2);
  EXPECT_THAT(backup.output, HasSubstr("pg_dump"));
  EXPECT_THAT(ListFolder(folder_.path()), IsEmpty());
  EXPECT_THAT(RunDaemon(folder_, StorageTable(postgres_->OnTcp()), {"--restore", "any"}).output,
              HasSubstr("pg_restore"));

  WriteFile(daemon.folder().File("daemon.toml"), StorageTable(postgres_->OnSocket()));
  kill(daemon.process().id(), SIGHUP);
  ASSERT_TRUE(Logs(daemon, "the new config is in force"));
  EXPECT_THAT(daemon.log(), HasSubstr("only after a restart"));
  EXPECT_THAT(ListFolder(daemon.folder().path()), Not(testing::Contains("benchwatch.db")));
}

TEST_F(StartingOnPostgres, AChangedConfigNeverStartsOnAnEmptyStore) {
  TestDaemon on_sqlite;
  ASSERT_EQ(on_sqlite.Client({"token", "create", "ci", "--role", "read"}).status, 0);
  on_sqlite.Kill();
  EXPECT_THAT(RunDaemon(on_sqlite.folder(), StorageTable(postgres_->OnTcp())).output,
              AllOf(HasSubstr("holds this daemon's history"), HasSubstr("--move-to postgres")));
  EXPECT_EQ(CountTables(), "0");

  TestDaemon on_postgres(StorageTable(postgres_->OnTcp()));
  on_postgres.Kill();
  EXPECT_THAT(RunDaemon(on_postgres.folder(), "").output,
              HasSubstr("which the config does not name"));
  postgres_->Sql("CREATE DATABASE typo OWNER benchwatch");
  EXPECT_THAT(
      RunDaemon(on_postgres.folder(), StorageTable(postgres_->OnTcp() + " dbname=typo")).output,
      HasSubstr("dbname=typo) is empty"));
}

}  // namespace
}  // namespace benchwatch::starting_test
