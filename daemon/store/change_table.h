#pragma once

#include <vector>

#include "core/base/sqlite.h"
#include "core/model/change.h"
#include "core/model/series.h"

namespace benchwatch {

using ChangeId = std::int64_t;

// Every change that the detector has reported. None is ever deleted.
class ChangeTable {
 public:
  explicit ChangeTable(Database& database) : database_(database) {}

  // A change at the same run of the series is updated, and stands again if it was withdrawn.
  ChangeId Record(SeriesId series, const Change& change);
  void WithdrawAll(SeriesId series);

  [[nodiscard]] Change Get(ChangeId id) const;

  // Those that stand, in order.
  [[nodiscard]] std::vector<Change> Since(SeriesId series, TimePoint time) const;

 private:
  Database& database_;
};

}  // namespace benchwatch
