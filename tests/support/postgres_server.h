#pragma once

#include <optional>
#include <string>

#include "core/os/process.h"
#include "core/os/temporary_folder.h"

namespace benchwatch {

// Skips the test if PostgreSQL or our module for it is missing, or fails it if
// BENCHWATCH_REQUIRE_SERVERS is set. Call it in SetUp, so that the test's body does not run then.
void RequirePostgres();

// The folder of the built modules.
std::string ModuleFolder();

// A real PostgreSQL in a temporary folder. Its database "benchwatch" belongs to the user
// "benchwatch", who has no other rights. Its default order of text is not that of bytes.
class PostgresServer {
 public:
  // Asked for on TCP, but not on the Unix socket.
  static constexpr const char* kPassword = "sesame-4711";

  // Without `syncs`, it is faster, and safe from everything but a power cut.
  explicit PostgresServer(bool syncs = false);
  PostgresServer(const PostgresServer&) = delete;
  PostgresServer& operator=(const PostgresServer&) = delete;
  ~PostgresServer();

  // Returns once it answers.
  void Start();
  // Crash ends it without a checkpoint, so that its next start must recover.
  void Stop();
  void Crash();

  // Connection strings for the user "benchwatch".
  [[nodiscard]] std::string OnSocket() const;
  [[nodiscard]] std::string OnTcp() const;
  // OnSocket, for a schema that is new and empty.
  std::string NewSchema();

  // Runs `sql` as the superuser in the database "benchwatch", and returns its rows. Throws Error.
  std::string Sql(const std::string& sql) const;  // NOLINT(modernize-use-nodiscard)

  [[nodiscard]] int port() const { return port_; }
  [[nodiscard]] const TemporaryFolder& folder() const { return folder_; }

 private:
  void End(int signal);

  TemporaryFolder folder_;
  bool syncs_;
  int port_ = 0;
  int schemas_ = 0;
  std::optional<ChildProcess> process_;
};

// With BENCHWATCH_TEST_STORE=postgres, the daemon's tests run on PostgreSQL. This then returns the
// connection string of a new store in a server that the whole test program shares.
std::optional<std::string> NewStoreIfTestingPostgres();

}  // namespace benchwatch
