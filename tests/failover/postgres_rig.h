#pragma once

#include <fmt/core.h>

#include <optional>
#include <string>

#include "core/os/network.h"
#include "tests/support/helpers.h"
#include "tests/support/postgres_server.h"
#include "tests/support/programs.h"

namespace benchwatch {

inline std::string StorageTable(const std::string& server) {
  return fmt::format("[storage]\npostgres = '{}'\n", server);
}

[[nodiscard]] inline bool Logs(const TestDaemon& daemon, const std::string& text) {
  return Eventually([&] { return daemon.log().find(text) != std::string::npos; });
}

[[nodiscard]] inline bool Leads(const TestDaemon& daemon) {
  return Eventually([&] { return daemon.Client({"token", "list"}).status == 0; });
}

// A PostgreSQL server of the test's own.
class PostgresRig : public testing::Test {
 protected:
  void SetUp() override {
    RequirePostgres();
    if (!IsSkipped() && !HasFatalFailure()) postgres_.emplace();
  }

  std::optional<PostgresServer> postgres_;
};

}  // namespace benchwatch
