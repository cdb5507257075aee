#pragma once

#include <cstdint>
#include <vector>

#include "daemon/store/move_request.h"
#include "daemon/store/postgres/move/move_side.h"

namespace benchwatch::daemon {

// Copies the rows of a store that does not change meanwhile. Each transaction also stores how far
// the copy has come, in the target's table benchwatch_copied.
class TableCopier {
 public:
  // Counts the rows of `source`.
  TableCopier(MoveSide& source, MoveSide& target, std::span<const TableLayout> tables,
              const MoveRequest& request);

  // These two belong in a transaction of the target: before a new copy, and after a checked one.
  static void Prepare(MoveSide& target, std::span<const TableLayout> tables);
  static void CleanUp(MoveSide& target);

  // Copies the rows that earlier calls have not, in this process or another.
  void Copy();

  // Reads both sides again. Throws StoreError, naming the tables that differ, after it has emptied
  // those in the target, so that the next Copy mends them.
  void Check();

 private:
  struct Digest {
    bool operator==(const Digest&) const = default;

    std::int64_t rows = 0;
    std::uint64_t sum_of_hashes = 0;
  };

  [[nodiscard]] std::int64_t CopiedRowsOf(const TableLayout& table) const;
  void CopyTable(const TableLayout& table, std::int64_t copied);
  std::vector<Digest> DigestsOf(MoveSide& side, std::string_view stage);
  void CountRow(std::string_view stage);

  MoveSide& source_;
  MoveSide& target_;
  std::span<const TableLayout> tables_;
  const MoveRequest& request_;
  std::vector<std::int64_t> rows_;  // Of each table.
  std::int64_t total_ = 0;
  std::int64_t done_ = 0;  // In the present stage.
};

}  // namespace benchwatch::daemon
