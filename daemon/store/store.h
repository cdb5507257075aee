#pragma once

#include <functional>
#include <memory>

#include "daemon/store/store_connection.h"
#include "daemon/store/tables/action_table.h"
#include "daemon/store/tables/change_table.h"
#include "daemon/store/tables/checkpoint_table.h"
#include "daemon/store/tables/hardware/device_table.h"
#include "daemon/store/tables/hardware/event_table.h"
#include "daemon/store/tables/hardware/verdict_table.h"
#include "daemon/store/tables/host_table.h"
#include "daemon/store/tables/incident_table.h"
#include "daemon/store/tables/notice_table.h"
#include "daemon/store/tables/peer_table.h"
#include "daemon/store/tables/run_table.h"
#include "daemon/store/tables/sample_table.h"
#include "daemon/store/tables/series_table.h"
#include "daemon/store/tables/suspicion_table.h"
#include "daemon/store/tables/token_table.h"

namespace benchwatch::daemon {

// Called with each DamageError that a read or a write runs into.
using OnDamage = std::function<void(const DamageError&)>;

// Why a transaction was rolled back.
enum class RollbackCause {
  kStoreFailed,  // The database could not be read or written.
  kBadWrite,     // A write threw some other error, as it does for bad input.
};

// One connection to the daemon's database, as typed calls. No SQL exists outside this folder. Get
// one from the Writer or the ReadPool, which supply the transaction. Calls throw StoreError.
class Store {
 public:
  explicit Store(std::unique_ptr<StoreConnection> connection)
      : connection_(std::move(connection)), database_(connection_->sql()) {}

  [[nodiscard]] Transaction Begin() {
    ++transactions_;
    return Transaction(database_);
  }
  // How many transactions have begun on this connection.
  [[nodiscard]] std::int64_t transactions() const { return transactions_; }

  // The calls that differ between SQLite and PostgreSQL.
  StoreConnection& connection() { return *connection_; }

  SeriesTable series() { return SeriesTable(database_); }
  RunTable runs() { return RunTable(database_); }
  SampleTable samples() { return SampleTable(database_); }
  ChangeTable changes() { return ChangeTable(database_); }
  CheckpointTable checkpoints() { return CheckpointTable(database_); }
  IncidentTable incidents() { return IncidentTable(database_); }
  NoticeTable notices() { return NoticeTable(database_); }
  ActionTable actions() { return ActionTable(database_); }
  PeerTable peers() { return PeerTable(database_); }
  SuspicionTable suspicions() { return SuspicionTable(database_); }
  TokenTable tokens() { return TokenTable(database_); }
  VerdictTable verdicts() { return VerdictTable(database_); }
  HostTable hosts() { return HostTable(database_); }
  DeviceTable devices() { return DeviceTable(database_); }
  EventTable events() { return EventTable(database_); }

  // Opens any other group of calls, such as the dashboard's in overview/.
  template <typename Queries>
  Queries Open() {
    return Queries(database_);
  }

 private:
  std::unique_ptr<StoreConnection> connection_;
  SqlDatabase& database_;
  std::int64_t transactions_ = 0;
};

}  // namespace benchwatch::daemon
