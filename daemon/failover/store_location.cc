#include "daemon/failover/store_location.h"

#include <fmt/core.h>
#include <unistd.h>

#include "core/os/files.h"
#include "core/sql/sqlite.h"
#include "daemon/daemon.h"
#include "daemon/store/store_use.h"

namespace benchwatch::daemon {
namespace {

constexpr const char* kLocationNote = "store-is-in-postgresql";

bool IsUsedSqliteStore(const std::string& file) {
  if (!StampOf(file)) return false;
  try {
    return IsUsed(SqliteDatabase(file));
  } catch (const StoreError&) {
    return true;  // It may hold anything.
  }
}

}  // namespace

void CheckSwitchToPostgres(const StateFolder& folder, const std::string& server, bool is_used) {
  const std::string database = folder.File(kDatabaseName);
  if (!is_used && IsUsedSqliteStore(database)) {
    throw Error(database, {fmt::format("holds this daemon's history, and {} is empty", server),
                           "run benchwatchd with --move-to postgres and the same --config and "
                           "--state-dir, or move this file away to start anew"});
  }
  const std::string note = folder.File(kLocationNote);
  const std::optional<std::string> last = ReadSystemFile(note);
  if (!is_used && last && !last->empty() && last != server) {
    throw Error(note, {fmt::format("this daemon's store was in {}, and {} is empty", *last, server),
                       "correct postgres under [storage], or remove this file to start anew"});
  }
  if (last != server) WriteFile(note, server + "\n");
}

void CheckSwitchToSqlite(const StateFolder& folder) {
  const std::string note = folder.File(kLocationNote);
  const std::optional<std::string> last = ReadSystemFile(note);
  if (!last) return;
  if (!IsUsedSqliteStore(folder.File(kDatabaseName))) {
    throw Error(note,
                {fmt::format("this daemon's store is in {}, which the config does not name", *last),
                 "set postgres under [storage], and to leave PostgreSQL run benchwatchd with "
                 "--move-to sqlite; or remove this file to start anew"});
  }
  ForgetPostgres(folder);
}

void ForgetPostgres(const StateFolder& folder) { unlink(folder.File(kLocationNote).c_str()); }

}  // namespace benchwatch::daemon
