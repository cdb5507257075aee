#pragma once

#include <vector>

#include "core/base/sqlite.h"
#include "core/model/change.h"
#include "core/model/series.h"

namespace benchwatch {

// Every change that has been reported. None is ever deleted.
class ChangeTable {
 public:
  explicit ChangeTable(Database& database) : database_(database) {}

  // A change at the same run of the series is replaced, and stands again if it was withdrawn.
  void Record(SeriesId series, const Change& change);
  void Withdraw(SeriesId series, RunPlace first_after);
  void WithdrawAll(SeriesId series);

  // Those that stand, in order.
  [[nodiscard]] std::vector<Change> Between(SeriesId series, TimePoint from, TimePoint to) const;

 private:
  Database& database_;
};

}  // namespace benchwatch
