#pragma once

#include <memory>
#include <string>

#include "daemon/store/store_connection.h"

namespace benchwatch::daemon {

class StoreLease;
struct MoveRequest;

// Another connection holds the lock that a store's one writer needs.
class StoreInUse : public StoreError {
 public:
  using StoreError::StoreError;
};

// Everything that needs libpq. It is in a module, so that the daemon starts without that library.
// `server` is always a libpq connection string. It may hold a password, and no error shows it.
class PostgresModule {
 public:
  virtual ~PostgresModule() = default;

  // Where `server` points, in words that are safe to show. Throws InputError if it is not valid.
  [[nodiscard]] virtual std::string Describe(const std::string& server) const = 0;

  // A connection for writing holds the store's advisory lock for as long as it is connected, and
  // never connects again. So it can commit nothing once the lock is lost. Throws StoreInUse,
  // ConnectionError or StoreError, and then has changed nothing.
  [[nodiscard]] virtual std::unique_ptr<StoreConnection> Open(const std::string& server,
                                                              StoreAccess access) const = 0;

  // Connects, without taking the lease yet. Other daemons are told that `host` holds it. Throws
  // ConnectionError or StoreError.
  [[nodiscard]] virtual std::unique_ptr<StoreLease> NewLease(const std::string& server,
                                                             const std::string& host) const = 0;

  // A connection that neither locks nor checks anything.
  [[nodiscard]] virtual std::unique_ptr<SqlDatabase> Connect(const std::string& server) const = 0;

  // Copies a whole store to PostgreSQL or from it, checks the copy, and marks the source as out of
  // date. After an Error, or the end of the process, the same call resumes the move.
  virtual void Move(const MoveRequest& request) const = 0;

  [[nodiscard]] StoreOpener Opener(const std::string& server) const {
    return [this, server](StoreAccess access) { return Open(server, access); };
  }
};

// The module stays loaded until the process ends. Throws Error if `folder` does not have it.
const PostgresModule& LoadPostgresModule(const std::string& folder);

}  // namespace benchwatch::daemon

// The module's one exported function.
extern "C" [[gnu::visibility("default")]] const benchwatch::daemon::PostgresModule*
BenchwatchPostgresModule();
