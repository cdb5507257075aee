#pragma once

namespace benchwatch {

// Under BENCHWATCH_TEST_STORE=postgres, a TestDaemon gets a store in PostgreSQL. A test of SQLite's
// own files starts the daemon's config with this line, which keeps it on SQLite.
inline constexpr const char* kStayOnSqlite = "# This daemon stays on SQLite.\n";

}  // namespace benchwatch
