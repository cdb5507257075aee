#pragma once

#include <memory>
#include <vector>

#include "daemon/store/move_request.h"
#include "daemon/store/postgres/move/move_side.h"

namespace benchwatch::daemon {

class SqliteSide final : public MoveSide {
 public:
  explicit SqliteSide(const MoveRequest& request) : request_(request) {}

  [[nodiscard]] StoreKind kind() const override { return StoreKind::kSqlite; }
  [[nodiscard]] const std::string& place() const override { return request_.file; }
  [[nodiscard]] const std::string& NameOf(const TableLayout& table) const override {
    return table.name;
  }
  [[nodiscard]] bool Exists() const override;
  SqlDatabase& sql() override;
  void RetireOldCopy() override;
  void Read(const TableLayout& table, std::optional<std::int64_t> skipped,
            const std::function<void(TableRow)>& read) override;
  void Add(const TableLayout& table, TableRow row) override;
  void Flush(const TableLayout& /*table*/) override { insert_.clear(); }
  void Empty(const TableLayout& table) override;
  void Complete(std::span<const TableLayout> /*tables*/) override {}

 private:
  const MoveRequest& request_;
  std::unique_ptr<SqlDatabase> database_;
  std::string insert_;  // The statement for the table that is being added to.
  std::vector<SqlValue> values_;
};

}  // namespace benchwatch::daemon
