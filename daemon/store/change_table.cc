#include "daemon/store/change_table.h"

#include <fmt/core.h>

namespace benchwatch {
namespace {

// In the order of Change's members.
constexpr std::string_view kColumns =
    "run_index, detected_index, previous_time, previous_sequence, time, sequence, detected_time, "
    "level_before, level_after, level_after_low, level_after_high, p_value, regression";

Change ReadChange(const Query& row) {
  return {.index = row.Integer(0),
          .detected_at = row.Integer(1),
          .last_before = {row.Time(2), row.Integer(3)},
          .first_after = {row.Time(4), row.Integer(5)},
          .detected_time = row.Time(6),
          .before = row.Real(7),
          .after = row.Real(8),
          .after_low = row.Real(9),
          .after_high = row.Real(10),
          .p_value = row.Real(11),
          .regression = row.Integer(12) != 0};
}

}  // namespace

ChangeId ChangeTable::Record(SeriesId series, const Change& change) {
  const auto id =
      database_.Integer("SELECT id FROM changes WHERE series = ? AND time = ? AND sequence = ?",
                        series, change.first_after.time, change.first_after.sequence);
  return database_.Insert(fmt::format("INSERT OR REPLACE INTO changes (id, series, withdrawn, {}) "
                                      "VALUES (?, ?, 0, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                                      kColumns),
                          id, series, change.index, change.detected_at, change.last_before.time,
                          change.last_before.sequence, change.first_after.time,
                          change.first_after.sequence, change.detected_time, change.before,
                          change.after, change.after_low, change.after_high, change.p_value,
                          change.regression);
}

void ChangeTable::WithdrawAll(SeriesId series) {
  database_.Execute("UPDATE changes SET withdrawn = 1 WHERE series = ?", series);
}

Change ChangeTable::Get(ChangeId id) const {
  Query row = database_.Select(fmt::format("SELECT {} FROM changes WHERE id = ?", kColumns), id);
  if (!row.Next()) throw StoreError({fmt::format("change {} is missing from the database", id)});
  return ReadChange(row);
}

std::vector<Change> ChangeTable::Since(SeriesId series, TimePoint time) const {
  std::vector<Change> changes;
  for (Query row = database_.Select(
           fmt::format("SELECT {} FROM changes WHERE series = ? AND time >= ? AND NOT withdrawn "
                       "ORDER BY time, sequence",
                       kColumns),
           series, time);
       row.Next();) {
    changes.push_back(ReadChange(row));
  }
  return changes;
}

}  // namespace benchwatch
