#pragma once

#include <memory>
#include <optional>
#include <stop_token>
#include <string>

#include "daemon/store/store_connection.h"

namespace benchwatch::daemon {

// One daemon's right to lead a store that several daemons share. It is held by a session of its
// own, which the server ends if the daemon stops renewing it. When the lease ends, for whatever
// reason, all of its connections are broken and every call throws ConnectionError. It cannot be
// taken a second time. Thread-safe.
class StoreLease {
 public:
  // Frees the lease at once. The connections from Open must have been closed.
  virtual ~StoreLease() = default;

  // Throws StoreError if this daemon could not lead: it lacks rights, or the schema is newer.
  virtual void CheckStore() = 0;

  // Whether the store has any series, hosts or tokens.
  [[nodiscard]] virtual bool IsStoreUsed() = 0;

  // The content of AuthorityTable. Empty if no daemon has led yet.
  [[nodiscard]] virtual std::string ReadAuthority() = 0;

  // Takes the lease if it is free, ends the sessions of earlier leaders, and keeps renewing it.
  // Returns whom this daemon must wait for, or nothing if it may now open the store. A daemon that
  // waits must call this at least every second.
  [[nodiscard]] virtual std::optional<std::string> TryToTake() = 0;

  // As PostgresModule::Open. The lease ends if the connection for writing is lost.
  [[nodiscard]] virtual std::unique_ptr<StoreConnection> Open(StoreAccess access) = 0;

  // Throws if the lease has ended. It does not wait for the server.
  virtual void Require() = 0;

  // Returns once the lease has ended, after `longest`, or at `stop`.
  virtual void AwaitEnd(Duration longest, const std::stop_token& stop) = 0;

  virtual void End(const std::string& why) = 0;
};

}  // namespace benchwatch::daemon
