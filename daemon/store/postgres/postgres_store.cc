#include "daemon/store/postgres/postgres_store.h"

#include <fmt/core.h>

#include "daemon/store/move_mark.h"
#include "daemon/store/postgres/sample_partitions.h"
#include "daemon/store/postgres/schema.h"
#include "daemon/store/postgres_module.h"

namespace benchwatch::daemon {

PostgresStore::PostgresStore(const std::string& server, StoreAccess access,
                             const OnConnect& on_connect)
    : connection_(postgres::ConnectionString(server), access == StoreAccess::kWrite
                                                          ? postgres::Connection::Access::kWrite
                                                          : postgres::Connection::Access::kRead),
      registration_(on_connect ? on_connect(connection_) : nullptr) {
  if (access == StoreAccess::kRead) return;
  ReadPostgresVersion(connection_);  // A newer schema is the better error, whoever has the lock.
  TakeWriterLock(connection_);
  TakeStoreIntoUse(connection_, StoreKind::kPostgres, connection_.place());
  MigratePostgres(connection_);
}

// It waits a moment, because the server frees the lock of a closed connection a little later.
void TakeWriterLock(postgres::Connection& connection) {
  try {
    connection.RunScript(
        fmt::format("SET LOCAL lock_timeout = '1s'; SELECT pg_advisory_lock({}, CAST(oid AS "
                    "integer)) FROM pg_namespace WHERE nspname = current_schema()",
                    kWriterLock));
  } catch (const ConnectionError&) {
    throw;
  } catch (const StoreError&) {
    throw StoreInUse(connection.place(), {"a daemon is writing to this store", "stop it first"});
  }
}

std::uint64_t PostgresStore::UsedBytes() const {
  return connection_
      .Integer(
          "SELECT CAST(sum(pg_total_relation_size(pg_class.oid)) AS bigint) FROM pg_namespace "
          "JOIN pg_class ON relnamespace = pg_namespace.oid "
          "WHERE nspname = current_schema() AND relkind = 'r'")
      .value_or(0);
}

void PostgresStore::PrepareForSamples(std::int64_t uptime, const Retention& retention) {
  SamplePartitions(connection_).Cover(uptime, retention);
}

SampleTrimming PostgresStore::TrimSamples(int most, std::optional<Duration> age) {
  return SamplePartitions(connection_).Trim(most, age);
}

void PostgresStore::CopyTo(const std::string& /*file*/,
                           const std::function<bool()>& /*keep_going*/) const {
  throw InputError({"this daemon keeps its store in PostgreSQL, which makes its own backups",
                    "use pg_dump or pg_basebackup"});
}

}  // namespace benchwatch::daemon
