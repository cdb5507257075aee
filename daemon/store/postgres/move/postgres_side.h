#pragma once

#include <set>

#include "core/sql/postgres/connection.h"
#include "daemon/store/move_request.h"
#include "daemon/store/postgres/move/move_side.h"

namespace benchwatch::daemon {

class PostgresSide final : public MoveSide {
 public:
  // Holds the writer's lock from now on. Throws StoreInUse if a daemon has it.
  explicit PostgresSide(const MoveRequest& request);

  [[nodiscard]] std::optional<std::string> ReadAuthority();

  [[nodiscard]] StoreKind kind() const override { return StoreKind::kPostgres; }
  [[nodiscard]] const std::string& place() const override { return connection_.place(); }
  [[nodiscard]] const std::string& NameOf(const TableLayout& table) const override {
    return table.postgres_name;
  }
  [[nodiscard]] bool Exists() const override;
  SqlDatabase& sql() override;
  void RetireOldCopy() override;
  void Read(const TableLayout& table, std::optional<std::int64_t> skipped,
            const std::function<void(TableRow)>& read) override;
  void Add(const TableLayout& table, TableRow row) override;
  void Flush(const TableLayout& table) override;
  void Empty(const TableLayout& table) override;
  void Complete(std::span<const TableLayout> tables) override;

 private:
  [[nodiscard]] std::int64_t Uptime() const;
  void CoverAddedSamples();

  const MoveRequest& request_;
  postgres::Connection connection_;
  bool is_migrated_ = false;
  postgres::CopyEncoder added_;
  std::set<std::int64_t> received_;  // When the samples among the added rows were received.
};

}  // namespace benchwatch::daemon
