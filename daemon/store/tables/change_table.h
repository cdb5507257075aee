#pragma once

#include <vector>

#include "core/model/change.h"
#include "core/model/series.h"
#include "daemon/store/tables/table_base.h"

namespace benchwatch::daemon {

// Every change that has been reported. Changes are withdrawn, but never deleted.
class ChangeTable : public TableBase {
 public:
  using TableBase::TableBase;

  // Replaces any change at the same run of the series, even a withdrawn one.
  void Record(SeriesId series, const Change& change);
  void Withdraw(SeriesId series, RunPlace first_after);
  // Withdraws the changes that were detected at ok run number `index` or later.
  void WithdrawFrom(SeriesId series, std::int64_t index);

  // These two leave out withdrawn changes. Latest is newest first, and Between oldest first.
  [[nodiscard]] std::vector<Change> Latest(SeriesId series, int most) const;
  [[nodiscard]] std::vector<Change> Between(SeriesId series, TimePoint from, TimePoint to) const;
};

}  // namespace benchwatch::daemon
