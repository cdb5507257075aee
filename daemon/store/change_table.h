#pragma once

#include <vector>

#include "core/model/change.h"
#include "core/model/series.h"
#include "core/sql/sqlite.h"

namespace benchwatch::daemon {

// Every change that has been reported. None is ever deleted.
class ChangeTable {
 public:
  explicit ChangeTable(Database& database) : database_(database) {}

  // A change at the same run of the series is replaced, and stands again if it was withdrawn.
  void Record(SeriesId series, const Change& change);
  void Withdraw(SeriesId series, RunPlace first_after);
  // Withdraws the changes that ok run number `index`, or a later one, has revealed.
  void WithdrawFrom(SeriesId series, std::int64_t index);

  // The last `most` that stand, newest first.
  [[nodiscard]] std::vector<Change> Latest(SeriesId series, int most) const;

  // Those that stand, in order.
  [[nodiscard]] std::vector<Change> Between(SeriesId series, TimePoint from, TimePoint to) const;

 private:
  Database& database_;
};

}  // namespace benchwatch::daemon
