#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "core/sql/sql_database.h"

namespace benchwatch::daemon {

struct Retention {
  Duration keep_samples = std::chrono::days(90);
  std::optional<std::uint64_t> most_bytes;
};

enum class SampleTrimming {
  kNoneDue,
  kRemovedSome,
  kPostponed,  // A reader, such as a backup, is using the samples that are due.
};

// One connection to the daemon's tables, with the calls that differ between SQLite and PostgreSQL.
// Calls throw StoreError.
class StoreConnection {
 public:
  virtual ~StoreConnection() = default;

  virtual SqlDatabase& sql() = 0;

  // The size that counts against the cap, and the size with free pages and the log.
  [[nodiscard]] virtual std::uint64_t UsedBytes() const = 0;
  [[nodiscard]] virtual std::uint64_t BytesOnDisk() const = 0;

  // Whether each question costs a round trip to another process.
  [[nodiscard]] virtual bool IsOnServer() const = 0;

  // Whether UsedBytes falls when rows are deleted, and not only when a partition is dropped.
  [[nodiscard]] virtual bool ShrinksByRows() const = 0;

  // Whether results would not fit, although a small write may have.
  [[nodiscard]] virtual bool IsDiskFull() const = 0;

  // Call this in the transaction that sets the counter "uptime".
  virtual void PrepareForSamples(std::int64_t uptime, const Retention& retention) = 0;

  // Removes the oldest samples: those of up to `most` runs, or one partition. With `age`, only
  // samples that are at least that old.
  virtual SampleTrimming TrimSamples(int most, std::optional<Duration> age) = 0;

  // Replaces the table of checkpoints after a DamageError. Call this outside any transaction.
  virtual void ReplaceCheckpointTable() = 0;

  // Makes `file` a copy of the snapshot that the caller's transaction holds. Throws Error as soon
  // as `keep_going` returns false, or if the database has backups of its own.
  virtual void CopyTo(const std::string& file, const std::function<bool()>& keep_going) const = 0;
};

enum class StoreAccess { kRead, kWrite };

// Opens a connection to one store. For writing, it creates or migrates the tables.
using StoreOpener = std::function<std::unique_ptr<StoreConnection>(StoreAccess)>;

}  // namespace benchwatch::daemon
