#include "daemon/store/sqlite/sqlite_store.h"

#include <filesystem>

#include "daemon/store/move_mark.h"
#include "daemon/store/sqlite/schema.h"
#include "daemon/store/tables/counter_table.h"

namespace benchwatch::daemon {
namespace {

std::uint64_t SizeOfFile(const std::string& file) {
  std::error_code missing;
  const std::uintmax_t size = std::filesystem::file_size(file, missing);
  return missing ? 0 : size;
}

class SqliteConnection final : public StoreConnection {
 public:
  SqliteConnection(const std::string& file, StoreAccess access)
      : file_(file),
        database_(access == StoreAccess::kWrite ? OpenForWriting(file) : SqliteDatabase(file)) {
    if (access == StoreAccess::kWrite) TakeStoreIntoUse(database_, StoreKind::kSqlite, file);
  }

  SqlDatabase& sql() override { return database_; }

  [[nodiscard]] std::uint64_t UsedBytes() const override { return database_.UsedBytes(); }

  [[nodiscard]] std::uint64_t BytesOnDisk() const override {
    return SizeOfFile(file_) + SizeOfFile(file_ + "-wal");
  }

  [[nodiscard]] bool IsOnServer() const override { return false; }
  [[nodiscard]] bool ShrinksByRows() const override { return true; }

  [[nodiscard]] bool IsDiskFull() const override {
    constexpr std::uintmax_t kLeastFreeBytes = 1U << 20U;
    std::error_code unknown;
    return std::filesystem::space(file_, unknown).available < kLeastFreeBytes;
  }

  void PrepareForSamples(std::int64_t /*uptime*/, const Retention& /*retention*/) override {}

  SampleTrimming TrimSamples(int most, std::optional<Duration> age) override {
    const std::int64_t latest = CounterTable(database_).UptimeBefore(age);
    const std::int64_t removed = database_.CountChanged(R"sql(
        DELETE FROM samples WHERE sequence <= (
          SELECT max(sequence) FROM (SELECT sequence, received FROM samples ORDER BY sequence LIMIT ?)
          AS oldest WHERE received <= ?))sql",
                                                        most, latest);
    return removed > 0 ? SampleTrimming::kRemovedSome : SampleTrimming::kNoneDue;
  }

  void ReplaceCheckpointTable() override { database_.ReplaceDamagedTable("checkpoints"); }

  void CopyTo(const std::string& file, const std::function<bool()>& keep_going) const override {
    database_.CopyTo(file, keep_going);
  }

 private:
  std::string file_;
  SqliteDatabase database_;
};

}  // namespace

std::unique_ptr<StoreConnection> OpenSqliteStore(const std::string& file, StoreAccess access) {
  return std::make_unique<SqliteConnection>(file, access);
}

}  // namespace benchwatch::daemon
