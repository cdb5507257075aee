#include "daemon/store/change_table.h"

#include "daemon/store/facts.h"

namespace benchwatch::daemon {
namespace {

std::vector<Change> ReadChanges(Query&& row) {
  std::vector<Change> changes;
  while (row.Next()) changes.push_back(DecodeChange(row.Text(0)));
  return changes;
}

}  // namespace

void ChangeTable::Record(SeriesId series, const Change& change) {
  database_.Execute("INSERT OR REPLACE INTO changes VALUES (?, ?, ?, 0, ?)", series,
                    change.first_after.time, change.first_after.sequence, EncodeChange(change));
}

void ChangeTable::Withdraw(SeriesId series, RunPlace first_after) {
  database_.Execute(
      "UPDATE changes SET withdrawn = 1 WHERE series = ? AND time = ? AND sequence = ?", series,
      first_after.time, first_after.sequence);
}

void ChangeTable::WithdrawFrom(SeriesId series, std::int64_t index) {
  database_.Execute(
      "UPDATE changes SET withdrawn = 1 WHERE series = ? AND NOT withdrawn AND "
      "facts ->> 'detected_at' >= ?",
      series, index);
}

std::vector<Change> ChangeTable::Latest(SeriesId series, int most) const {
  return ReadChanges(
      database_.Select("SELECT facts FROM changes WHERE series = ? AND NOT "
                       "withdrawn ORDER BY time DESC, sequence DESC LIMIT ?",
                       series, most));
}

std::vector<Change> ChangeTable::Between(SeriesId series, TimePoint from, TimePoint to) const {
  return ReadChanges(
      database_.Select("SELECT facts FROM changes WHERE series = ? AND time BETWEEN "
                       "? AND ? AND NOT withdrawn ORDER BY time, sequence",
                       series, from, to));
}

}  // namespace benchwatch::daemon
