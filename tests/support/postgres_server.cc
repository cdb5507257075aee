#include "tests/support/postgres_server.h"

#include <fmt/core.h>
#include <pwd.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <vector>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/os/environment.h"
#include "core/os/network.h"
#include "tests/support/helpers.h"
#include "tests/support/programs.h"

namespace benchwatch {
namespace {

// Debian keeps the server's programs in a folder for each version. Empty if there is none.
std::string PostgresProgramFolder() {
  std::string newest;
  std::error_code missing;
  for (const auto& version : std::filesystem::directory_iterator("/usr/lib/postgresql", missing)) {
    if (exists(version.path() / "bin/initdb")) newest = std::max(newest, version.path().string());
  }
  return newest.empty() ? "" : newest + "/bin";
}

// PostgreSQL refuses to run as root. The server ends with the test program, even if that crashes.
std::vector<std::string> PostgresCommand(const std::string& program,
                                         const std::vector<std::string>& arguments) {
  std::vector<std::string> command{"/usr/bin/setpriv", "--pdeathsig=QUIT"};
  if (geteuid() == 0) {
    command.insert(command.end(), {"--reuid=postgres", "--regid=postgres", "--clear-groups"});
  }
  command.insert(command.end(),
                 {"/usr/bin/env", "-C", "/", PostgresProgramFolder() + "/" + program});
  command.insert(command.end(), arguments.begin(), arguments.end());
  return command;
}

std::string OutputOfSuccess(const Finished& run) {
  if (run.status != 0) throw Error({"a program of PostgreSQL has failed: " + run.output});
  return std::string(Trim(run.output));
}

bool IsTestingPostgres() { return EnvironmentVariable("BENCHWATCH_TEST_STORE") == "postgres"; }

class PostgresEnvironment : public testing::Environment {
  void SetUp() override {
    if (IsTestingPostgres()) RequirePostgres();
  }
};

// NOLINTNEXTLINE(bugprone-throwing-static-initialization): the tests have no main of their own.
[[maybe_unused]] const testing::Environment* const kPostgresEnvironment =
    testing::AddGlobalTestEnvironment(new PostgresEnvironment);

}  // namespace

std::string ModuleFolder() { return PROGRAM_FOLDER "/../lib/benchwatch"; }

void RequirePostgres() {
  std::string missing;
  if (PostgresProgramFolder().empty()) missing = "the package postgresql";
  if (!std::filesystem::exists(ModuleFolder() + "/libbenchwatch-postgres.so")) {
    missing = "a build with libpq-dev";
  }
  if (missing.empty()) return;
  if (EnvironmentVariable("BENCHWATCH_REQUIRE_SERVERS")) FAIL() << "this test needs " << missing;
  GTEST_SKIP() << "there is no PostgreSQL server to test on, for want of " << missing;
}

PostgresServer::PostgresServer(bool syncs) : syncs_(syncs) {
  if (const passwd* user = geteuid() == 0 ? getpwnam("postgres") : nullptr) {
    EXPECT_EQ(chown(folder_.path().c_str(), user->pw_uid, user->pw_gid), 0);
  }
  OutputOfSuccess(Execute(PostgresCommand(
      "initdb", {"--no-sync", "--username=postgres", "--auth-local=trust",
                 "--auth-host=scram-sha-256", "--encoding=UTF8", "--locale=C.UTF-8",
                 "--locale-provider=icu", "--icu-locale=en-US", folder_.File("data")})));
  port_ = FindFreePort(0);
  Start();
  OutputOfSuccess(Execute(PostgresCommand(
      "psql", {"-Xq", "-h", folder_.path(), "-p", std::to_string(port_), "-U", "postgres", "-c",
               fmt::format("CREATE USER benchwatch PASSWORD '{}'", kPassword), "-c",
               "CREATE DATABASE benchwatch OWNER benchwatch"})));
}

PostgresServer::~PostgresServer() { Crash(); }

void PostgresServer::Start() {
  const std::string port = std::to_string(port_);
  process_.emplace(
      PostgresCommand("postgres", {"-D", folder_.File("data"), "-k", folder_.path(), "-h",
                                   "127.0.0.1", "-p", port, syncs_ ? "--fsync=on" : "--fsync=off"}),
      ChildProcess::Options{ChildProcess::Output::kToFile, folder_.File("log")});
  const auto answers = [&] {
    return Execute(PostgresCommand("pg_isready", {"-h", folder_.path(), "-p", port})).status == 0;
  };
  if (!Eventually([&] { return process_->Wait(0s) || answers(); }) || process_->Wait(0s)) {
    throw Error({"PostgreSQL did not start: " + ReadTextFile(folder_.File("log"))});
  }
}

void PostgresServer::Stop() { End(SIGINT); }

void PostgresServer::Crash() { End(SIGQUIT); }

void PostgresServer::End(int signal) {
  if (process_ && !process_->Wait(0s)) {
    kill(process_->id(), signal);
    process_->Wait(2min);
  }
  process_.reset();
}

std::string PostgresServer::OnSocket() const {
  return fmt::format("host={} port={} dbname=benchwatch user=benchwatch", folder_.path(), port_);
}

std::string PostgresServer::OnTcp() const {
  return fmt::format("host=127.0.0.1 port={} dbname=benchwatch user=benchwatch password={}", port_,
                     kPassword);
}

std::string PostgresServer::NewSchema() {
  Sql(fmt::format("CREATE SCHEMA store{} AUTHORIZATION benchwatch", ++schemas_));
  return fmt::format("{} options=--search_path=store{}", OnSocket(), schemas_);
}

std::string PostgresServer::Sql(const std::string& sql) const {
  return OutputOfSuccess(
      Execute({PostgresProgramFolder() + "/psql", "-XqAt", "-h", folder_.path(), "-p",
               std::to_string(port_), "-U", "postgres", "-d", "benchwatch", "-c", sql}));
}

std::optional<std::string> NewStoreIfTestingPostgres() {
  if (!IsTestingPostgres()) return std::nullopt;
  static PostgresServer server;
  return server.NewSchema();
}

}  // namespace benchwatch
