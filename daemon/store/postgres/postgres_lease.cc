#include "daemon/store/postgres/postgres_lease.h"

#include <fmt/core.h>

#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>

#include "core/base/clock.h"
#include "daemon/store/postgres/postgres_store.h"
#include "daemon/store/postgres/schema.h"
#include "daemon/store/store_use.h"
#include "daemon/store/tables/authority_table.h"

namespace benchwatch::daemon {
namespace {

using Steady = std::chrono::steady_clock;

// Held by the session of the lease.
constexpr std::int32_t kLeaseLock = kWriterLock + 1;
// Shared by all other sessions of a leader, so that the next leader knows which ones to end.
constexpr std::int32_t kLeaderSessionLock = kWriterLock + 2;

// The daemon gives the lease up before the server would, so two daemons never serve at once.
constexpr std::chrono::seconds kRenewalPeriod(1);
constexpr std::chrono::seconds kValidFor(5);
constexpr std::chrono::seconds kServerEndsSessionAfter(6);

// Selects the process ids of the sessions that hold one of this store's advisory locks.
std::string SelectHolders(std::int32_t lock) {
  return fmt::format(
      "SELECT pid FROM pg_locks WHERE locktype = 'advisory' AND granted AND objsubid = 2 "
      "AND classid = {} AND objid = (SELECT oid FROM pg_namespace WHERE nspname = "
      "current_schema()) AND database = (SELECT oid FROM pg_database WHERE datname = "
      "current_database())",
      lock);
}

std::string CallLockFunction(const char* function, std::int32_t lock) {
  return fmt::format(
      "SELECT CAST(CAST({}({}, CAST(oid AS integer)) AS text) = 'true' AS integer) "
      "FROM pg_namespace WHERE nspname = current_schema()",
      function, lock);
}

class PostgresLease final : public StoreLease {
 public:
  PostgresLease(const std::string& server, const std::string& host)
      : server_(server),
        session_(postgres::ConnectionString(server), postgres::Connection::Access::kWrite) {
    session_.Execute(
        "SELECT set_config('application_name', ?, false), "
        "set_config('idle_session_timeout', ?, false)",
        "benchwatchd on " + host, fmt::format("{}s", kServerEndsSessionAfter.count()));
  }

  void CheckStore() override {
    UseSession([this] {
      ReadPostgresVersion(session_);
      RequireRights();
    });
  }

  bool IsStoreUsed() override {
    bool used = false;
    UseSession([&] { used = ReadPostgresVersion(session_) > 0 && IsUsed(session_); });
    return used;
  }

  std::string ReadAuthority() override {
    std::string pem;
    UseSession([&] {
      if (session_.Integer("SELECT 1 WHERE to_regclass('benchwatch_authority') IS NOT NULL")) {
        pem = AuthorityTable(session_).Get();
      }
    });
    return pem;
  }

  std::optional<std::string> TryToTake() override {
    std::optional<std::string> other;
    UseSession([&] {
      if (!is_taken_ && !Take()) {
        other = NameOfHolder(SelectHolders(kLeaseLock)).value_or("another daemon") + " leads";
        return;
      }
      EndSessionsOfEarlierLeaders();
      other =
          NameOfHolder(SelectHolders(kWriterLock) + " EXCEPT " + SelectHolders(kLeaderSessionLock));
      if (other) *other += " is writing to the store";
    });
    return other;
  }

  std::unique_ptr<StoreConnection> Open(StoreAccess access) override {
    Require();
    return std::make_unique<PostgresStore>(
        server_, access, [this, access](postgres::Connection& connection) {
          std::shared_ptr<void> registration = Register(connection, access);
          connection.Execute(CallLockFunction("pg_advisory_lock_shared", kLeaderSessionLock));
          return registration;
        });
  }

  void Require() override {
    const std::lock_guard lock(mutex_);
    EndIfExpired();
    if (ending_) throw ConnectionError(session_.place(), *ending_);
  }

  void AwaitEnd(Duration longest, const std::stop_token& stop) override {
    std::unique_lock lock(mutex_);
    ended_.wait_for(lock, stop, longest, [this] { return ending_.has_value(); });
  }

  void End(const std::string& why) override {
    const std::lock_guard lock(mutex_);
    EndLocked({why});
  }

 private:
  // Each answer extends the lease, counted from before the question was sent.
  void UseSession(const std::function<void()>& use) {
    const std::lock_guard session_lock(session_mutex_);
    Require();
    const Steady::time_point asked = Steady::now();
    try {
      use();
    } catch (const ConnectionError& error) {
      const std::lock_guard lock(mutex_);
      EndLocked(error.problem());
    }
    Require();
    const std::lock_guard lock(mutex_);
    expiry_ = asked + kValidFor;
  }

  // Only an owner may add and drop partitions, and migrate the tables.
  void RequireRights() const {
    if (!session_.Integer("SELECT 1 WHERE has_schema_privilege(current_schema(), 'CREATE')")) {
      throw StoreError(session_.place(),
                       {fmt::format("this user may not create tables in the schema \"{}\"",
                                    session_.Text("SELECT CAST(current_schema() AS text)")),
                        "make it the owner of the database or the schema; nothing was changed"});
    }
    if (ReadPostgresVersion(session_) == 0) return;
    const std::string table = session_.Text(R"sql(
        SELECT CAST(relname AS text) FROM pg_class
        WHERE relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = current_schema())
          AND relkind IN ('r', 'p')
          AND relowner = (SELECT relowner FROM pg_class WHERE oid = to_regclass('samples'))
          AND NOT (pg_has_role(relowner, 'USAGE') AND has_table_privilege(oid, 'SELECT')
                   AND has_table_privilege(oid, 'INSERT') AND has_table_privilege(oid, 'UPDATE')
                   AND has_table_privilege(oid, 'DELETE'))
        ORDER BY relname LIMIT 1)sql");
    if (table.empty()) return;
    throw StoreError(session_.place(),
                     {fmt::format("this user lacks an owner's rights on the table \"{}\"", table),
                      "connect as the user that owns the tables, or as a member of that role; "
                      "nothing was changed"});
  }

  bool Take() {
    // There is no row if the schema is gone, which the next line reports.
    if (session_.Integer(CallLockFunction("pg_try_advisory_lock", kLeaseLock)) == 0) return false;
    ReadPostgresVersion(session_);
    RequireRights();
    is_taken_ = true;
    renewal_thread_ = std::jthread([this](const std::stop_token& stop) { KeepRenewing(stop); });
    return true;
  }

  // This runs on the lease's own session, so a daemon that has lost the lease cannot do it.
  void EndSessionsOfEarlierLeaders() {
    try {
      session_.Execute("SELECT pg_terminate_backend(pid) FROM (" +
                       SelectHolders(kLeaderSessionLock) + ") AS earlier");
    } catch (const ConnectionError&) {
      throw;
    } catch (const StoreError& error) {
      throw StoreError(session_.place(),
                       {"the sessions of the last leader cannot be ended: " + error.problem().cause,
                        "let all daemons connect as one user, or grant them pg_signal_backend"});
    }
  }

  [[nodiscard]] std::optional<std::string> NameOfHolder(const std::string& select_holders) const {
    return session_
        .Select("SELECT application_name FROM pg_stat_activity WHERE pid IN (" + select_holders +
                ")")
        .First([](const Query& row) {
          const std::string name = row.Text("application_name");
          return name.empty() ? "another program" : name;
        });
  }

  void KeepRenewing(const std::stop_token& stop) {
    try {
      for (SleepFor(kRenewalPeriod, stop); !stop.stop_requested(); SleepFor(kRenewalPeriod, stop)) {
        UseSession([this] { session_.RunScript("SELECT 1"); });
        EndIfWriterIsLost();
      }
    } catch (const StoreError& error) {
      End(error.problem().cause);
    }
  }

  void EndIfWriterIsLost() {
    const std::lock_guard lock(mutex_);
    for (const auto& [connection, access] : connections_) {
      if (access == StoreAccess::kWrite && connection->IsBroken()) {
        EndLocked({"the connection for writing is lost"});
      }
    }
  }

  // The renewal itself may be waiting for a server that is frozen, so this has a thread of its own.
  void EndAtExpiry(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (!stop.stop_requested() && !ending_) {
      const Steady::time_point expiry = expiry_;
      ended_.wait_until(lock, stop, expiry, [this] { return ending_.has_value(); });
      EndIfExpired();
    }
  }

  // Until the result is destroyed, the end of the lease breaks `connection`.
  std::shared_ptr<void> Register(const postgres::Connection& connection, StoreAccess access) {
    const std::lock_guard lock(mutex_);
    if (ending_) throw ConnectionError(session_.place(), *ending_);
    connections_[&connection] = access;
    return {nullptr, [this, &connection](void* /*nothing*/) {
              const std::lock_guard later_lock(mutex_);
              connections_.erase(&connection);
            }};
  }

  // The caller of these two holds `mutex_`.
  void EndIfExpired() {
    if (Steady::now() < expiry_) return;
    EndLocked({fmt::format("no answer for {} s", kValidFor.count()),
               "check the server and the network, unless this daemon was frozen itself"});
  }

  void EndLocked(const Problem& why) {
    if (ending_) return;
    ending_ = why;
    for (const auto& [connection, access] : connections_) connection->Interrupt();
    session_.Interrupt();
    ended_.notify_all();
  }

  const std::string server_;

  std::mutex session_mutex_;  // Guards the next two, and is held while the server is asked.
  postgres::Connection session_;
  bool is_taken_ = false;

  std::mutex mutex_;  // Guards the next four.
  std::condition_variable_any ended_;
  Steady::time_point expiry_ = Steady::now() + kValidFor;
  std::optional<Problem> ending_;
  std::map<const postgres::Connection*, StoreAccess> connections_;

  std::jthread expiry_thread_{[this](const std::stop_token& stop) { EndAtExpiry(stop); }};
  std::jthread renewal_thread_;
};

}  // namespace

std::unique_ptr<StoreLease> MakePostgresLease(const std::string& server, const std::string& host) {
  return std::make_unique<PostgresLease>(server, host);
}

}  // namespace benchwatch::daemon
