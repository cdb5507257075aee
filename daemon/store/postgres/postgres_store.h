#pragma once

#include <cstdint>
#include <string>

#include "core/sql/postgres/connection.h"
#include "daemon/store/store_connection.h"

namespace benchwatch::daemon {

// The first key of the writer's advisory lock. The second is the id of the schema, so that one
// database can hold several stores.
inline constexpr std::int32_t kWriterLock = 0x42575354;

// The lock is held until the connection ends. Throws StoreInUse if another connection has it.
void TakeWriterLock(postgres::Connection& connection);

// PostgresModule::Open describes this.
class PostgresStore final : public StoreConnection {
 public:
  // Gets the connection before its first use. What it returns is destroyed just before that closes.
  using OnConnect = std::function<std::shared_ptr<void>(postgres::Connection&)>;

  PostgresStore(const std::string& server, StoreAccess access, const OnConnect& on_connect = {});

  postgres::Connection& sql() override { return connection_; }

  [[nodiscard]] std::uint64_t UsedBytes() const override;
  [[nodiscard]] std::uint64_t BytesOnDisk() const override { return UsedBytes(); }
  [[nodiscard]] bool IsOnServer() const override { return true; }
  [[nodiscard]] bool ShrinksByRows() const override { return false; }
  [[nodiscard]] bool IsDiskFull() const override { return false; }
  void PrepareForSamples(std::int64_t uptime, const Retention& retention) override;
  SampleTrimming TrimSamples(int most, std::optional<Duration> age) override;
  void ReplaceCheckpointTable() override { connection_.RunScript("TRUNCATE checkpoints"); }
  void CopyTo(const std::string& file, const std::function<bool()>& keep_going) const override;

 private:
  postgres::Connection connection_;
  std::shared_ptr<void> registration_;
};

}  // namespace benchwatch::daemon
