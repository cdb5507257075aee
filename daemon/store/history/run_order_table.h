#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/analysis/order/commit_order.h"
#include "daemon/store/tables/table_base.h"

namespace benchwatch::daemon {

// The places of a series' runs, and what decides them.
class RunOrderTable : public TableBase {
 public:
  using TableBase::TableBase;

  struct StoredOrder {
    std::vector<CommitRun> runs;
    std::vector<OrderedRun> places;  // The present place of each of those.
  };
  [[nodiscard]] StoredOrder Read(SeriesId series) const;

  struct Move {
    RunPlace from;
    TimePoint to;
    TimePoint measured;
    Placement placement = Placement::kInOrder;
  };
  void Apply(SeriesId series, std::span<const Move> moves);
};

}  // namespace benchwatch::daemon
