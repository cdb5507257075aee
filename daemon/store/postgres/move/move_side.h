#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>

#include "daemon/store/move_mark.h"
#include "daemon/store/postgres/move/table_layout.h"

namespace benchwatch::daemon {

// The values of a row, in the order of TableLayout::columns. Text is never packed or escaped here.
using TableRow = std::span<const SqlValue>;

// One of the two databases in a move. Either may be the source. Calls throw StoreError.
class MoveSide {
 public:
  virtual ~MoveSide() = default;

  [[nodiscard]] virtual StoreKind kind() const = 0;
  [[nodiscard]] virtual const std::string& place() const = 0;
  [[nodiscard]] virtual const std::string& NameOf(const TableLayout& table) const = 0;

  // Whether it has a store's tables.
  [[nodiscard]] virtual bool Exists() const = 0;
  // The first call creates or migrates the tables.
  virtual SqlDatabase& sql() = 0;
  // Makes way for the store that once moved away from here. Call this outside any transaction.
  virtual void RetireOldCopy() = 0;

  // With `skipped`, the rows come in the order of the key, without that many at the start. `read`
  // must not use this side, and its row is valid only during the call.
  virtual void Read(const TableLayout& table, std::optional<std::int64_t> skipped,
                    const std::function<void(TableRow)>& read) = 0;

  // The other calls belong in a transaction. Flush must follow the last Add, before the commit.
  virtual void Add(const TableLayout& table, TableRow row) = 0;
  virtual void Flush(const TableLayout& table) = 0;
  virtual void Empty(const TableLayout& table) = 0;
  // Readies a complete copy for a daemon.
  virtual void Complete(std::span<const TableLayout> tables) = 0;
};

}  // namespace benchwatch::daemon
